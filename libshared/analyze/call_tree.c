#include "analyze/call_tree.h"

#include <stdlib.h>

#include "base/memory.h"

#define UNUSED_STACK (-1.0)

/*
 * No hashing: the profile's stacks already form a tree. A node stands for a group of stacks; the
 * callees of the whole group are sorted by name, and each run of one name is the next group.
 */
struct builder {
    const struct view *view;
    struct call_tree *tree;
    double *totals; /* by stack id, or UNUSED_STACK */
    stack_id *first_callee;
    stack_id *next_sibling;
    uint32_t *ranks; /* by frame id: equal for frames that merge, and in the order of names */

    /* The stacks that wait for a node, with the next one last. */
    struct waiting_stack *waiting;
    size_t waiting_count;
    size_t waiting_capacity;
};

struct waiting_stack {
    uint32_t parent;
    uint32_t rank;
    stack_id stack;
};

static uint32_t *rank_frames(const struct view *view)
{
    size_t count = view->profile->frames.count;
    AUTO_FREE frame_id *sorted = memory_allocate(count, sizeof(*sorted));
    for (size_t i = 0; i < count; i++)
        sorted[i] = i;
    qsort_r(sorted, count, sizeof(*sorted), view_compare_frames, (void *)view);

    uint32_t *ranks = memory_allocate(count, sizeof(*ranks));
    for (size_t i = 1; i < count; i++) {
        bool is_new = view_compare_frames(&sorted[i - 1], &sorted[i], (void *)view) != 0;
        ranks[sorted[i]] = ranks[sorted[i - 1]] + is_new;
    }
    return ranks;
}

static void add_total(struct builder *builder, stack_id stack, double amount)
{
    double *total = &builder->totals[stack];
    *total = *total == UNUSED_STACK ? amount : *total + amount;
}

/* Returns the number of stacks in use. */
static size_t link_stacks(struct builder *builder, size_t event_count)
{
    const struct view *view = builder->view;
    size_t stack_count = view->profile->stacks.count;
    for (size_t i = 0; i < stack_count; i++)
        builder->totals[i] = UNUSED_STACK;
    for (size_t i = 0; i < event_count; i++) {
        const struct view_event *event = &view->events[i];
        for (const struct view_row *row = event->rows; row < event->rows + event->row_count; row++)
            add_total(builder, row->stack, i == 0 ? view_row_amount(event, row) : 0);
    }

    size_t used = 0;
    for (stack_id stack = stack_count - 1; stack != STACK_NONE; stack--) {
        if (builder->totals[stack] == UNUSED_STACK)
            continue;
        stack_id caller = profile_stack(view->profile, stack)->caller;
        add_total(builder, caller, builder->totals[stack]);
        builder->next_sibling[stack] = builder->first_callee[caller];
        builder->first_callee[caller] = stack;
        used++;
    }
    return used;
}

static int compare_waiting(const void *left, const void *right)
{
    const struct waiting_stack *one = left;
    const struct waiting_stack *other = right;
    if (one->rank != other->rank)
        return one->rank > other->rank ? -1 : 1;
    return one->stack > other->stack ? -1 : 1;
}

static void queue_callees(struct builder *builder, stack_id caller, uint32_t parent)
{
    for (stack_id stack = builder->first_callee[caller]; stack;
         stack = builder->next_sibling[stack]) {
        builder->waiting = memory_reserve(builder->waiting, &builder->waiting_capacity,
                                          builder->waiting_count + 1, sizeof(*builder->waiting));
        uint32_t rank = builder->ranks[profile_stack(builder->view->profile, stack)->frame];
        builder->waiting[builder->waiting_count++] = (struct waiting_stack){parent, rank, stack};
    }
}

/* Makes a node of the waiting stacks from `first` on, and puts their callees in their place. */
static void add_node(struct builder *builder, size_t first)
{
    struct call_tree *tree = builder->tree;
    uint32_t index = tree->count++;
    struct call_node *node = &tree->nodes[index];
    node->parent = builder->waiting[first].parent;
    node->depth = index ? tree->nodes[node->parent].depth + 1 : 0;
    if (node->depth > tree->deepest)
        tree->deepest = node->depth;

    size_t group_end = builder->waiting_count;
    double heaviest = UNUSED_STACK;
    for (size_t i = first; i < group_end; i++) {
        stack_id stack = builder->waiting[i].stack;
        if (builder->totals[stack] >= heaviest) {
            heaviest = builder->totals[stack];
            node->frame = profile_stack(builder->view->profile, stack)->frame;
        }
        tree->node_of_stack[stack] = index;
        queue_callees(builder, stack, index);
    }

    size_t callee_count = builder->waiting_count - group_end;
    struct waiting_stack *callees = builder->waiting + first;
    memmove(callees, builder->waiting + group_end, callee_count * sizeof(*callees));
    if (callee_count > 1)
        qsort(callees, callee_count, sizeof(*callees), compare_waiting);
    builder->waiting_count = first + callee_count;
}

static void add_nodes(struct builder *builder)
{
    builder->waiting =
        memory_reserve(NULL, &builder->waiting_capacity, 1, sizeof(*builder->waiting));
    builder->waiting_count = 1;
    while (builder->waiting_count > 0) {
        const struct waiting_stack *last = &builder->waiting[builder->waiting_count - 1];
        const struct waiting_stack *first = last;
        while (first > builder->waiting && first[-1].parent == last->parent &&
               first[-1].rank == last->rank)
            first--;
        add_node(builder, first - builder->waiting);
    }
}

static void sum_amounts(struct call_tree *tree, const struct view_event *event)
{
    for (const struct view_row *row = event->rows; row < event->rows + event->row_count; row++)
        tree->nodes[tree->node_of_stack[row->stack]].self += view_row_amount(event, row);
    for (size_t i = tree->count; i-- > 0;) {
        struct call_node *node = &tree->nodes[i];
        node->total += node->self;
        if (node->end == 0)
            node->end = i + 1;
        if (i == 0)
            break;
        struct call_node *parent = &tree->nodes[node->parent];
        parent->total += node->total;
        if (parent->end == 0)
            parent->end = node->end;
    }
}

void call_tree_build(const struct view *view, size_t event_count, struct call_tree *tree)
{
    size_t stack_count = view->profile->stacks.count;
    struct builder builder = {
        .view = view,
        .tree = tree,
        .totals = memory_allocate(stack_count, sizeof(double)),
        .first_callee = memory_allocate(stack_count, sizeof(stack_id)),
        .next_sibling = memory_allocate(stack_count, sizeof(stack_id)),
        .ranks = rank_frames(view),
    };
    size_t used = link_stacks(&builder, event_count);
    *tree = (struct call_tree){
        .nodes = memory_allocate(used + 1, sizeof(*tree->nodes)),
        .node_of_stack = memory_allocate(stack_count, sizeof(*tree->node_of_stack)),
    };
    add_nodes(&builder);
    sum_amounts(tree, &view->events[0]);

    free(builder.totals);
    free(builder.first_callee);
    free(builder.next_sibling);
    free(builder.ranks);
    free(builder.waiting);
}

void call_tree_release(struct call_tree *tree)
{
    free(tree->nodes);
    free(tree->node_of_stack);
}

static int compare_own_costs(const void *left, const void *right, void *tree)
{
    uint32_t one = *(const uint32_t *)left;
    uint32_t other = *(const uint32_t *)right;
    const struct call_node *nodes = ((const struct call_tree *)tree)->nodes;
    if (nodes[one].self != nodes[other].self)
        return nodes[one].self > nodes[other].self ? -1 : 1;
    return one < other ? -1 : 1;
}

uint32_t *call_tree_heaviest_stacks(const struct view *view, const struct call_tree *tree,
                                    size_t *count)
{
    uint32_t *leaves = memory_allocate(tree->count, sizeof(*leaves));
    *count = 0;
    for (uint32_t node = 1; node < tree->count; node++) {
        double self = tree->nodes[node].self;
        if (self > 0 && view_percent(&view->events[0], self) >= view->style.percent_limit)
            leaves[(*count)++] = node;
    }
    qsort_r(leaves, *count, sizeof(*leaves), compare_own_costs, (void *)tree);
    if (*count > view_row_limit(view, SIZE_MAX))
        *count = view_row_limit(view, SIZE_MAX);
    return leaves;
}
