#include "render/graph.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

static const enum frame_kind KIND_OF_TYPE[] = {
    [FRAME_INTERPRETED] = KIND_INTERPRETED, [FRAME_C1] = KIND_C1,
    [FRAME_COMPILED] = KIND_COMPILED,       [FRAME_INLINED] = KIND_INLINED,
    [FRAME_NATIVE] = KIND_NATIVE,           [FRAME_CPP] = KIND_CPP,
    [FRAME_KERNEL] = KIND_KERNEL,
};

static const enum frame_kind KIND_OF_LANGUAGE[] = {
    [LANGUAGE_JAVA] = KIND_JAVA,     [LANGUAGE_NATIVE] = KIND_NATIVE,
    [LANGUAGE_KERNEL] = KIND_KERNEL, [LANGUAGE_PYTHON] = KIND_PYTHON,
    [LANGUAGE_MARKER] = KIND_MARKER,
};

static enum frame_kind kind_of_frame(const struct view *view, frame_id id)
{
    const struct frame *frame = profile_frame(view->profile, id);
    enum language language = profile_function(view->profile, frame->function)->language;
    if (view->frame_roles[id] == ROLE_GROUP)
        return KIND_GROUP;
    if (view->frame_roles[id] == ROLE_CLASS)
        return KIND_CLASS;
    if (id == 0 || language == LANGUAGE_MARKER)
        return KIND_MARKER;
    if (language == LANGUAGE_PYTHON)
        return KIND_PYTHON;
    if (frame->type != FRAME_UNKNOWN && frame->type < ARRAY_LENGTH(KIND_OF_TYPE))
        return KIND_OF_TYPE[frame->type];
    struct text name = view_frame_name(view, id);
    if (language == LANGUAGE_UNKNOWN &&
        (text_contains(name, ".py)") || text_contains(name, ".py:")))
        return KIND_PYTHON;
    return language < ARRAY_LENGTH(KIND_OF_LANGUAGE) ? KIND_OF_LANGUAGE[language] : KIND_OTHER;
}

static void sum_baselines(const struct view_event *event, struct graph *graph)
{
    const struct call_tree *tree = &graph->tree;
    graph->before = memory_allocate(tree->count, sizeof(*graph->before));
    for (size_t i = 0; i < event->row_count; i++)
        graph->before[tree->node_of_stack[event->rows[i].stack]] += event->rows[i].baseline;
    for (size_t node = tree->count - 1; node > 0; node--)
        graph->before[tree->nodes[node].parent] += graph->before[node];
}

/* Returns a bit for each kind that shares a node with another. */
static unsigned find_mixed_kinds(const struct profile *profile, const uint8_t *kind_of,
                                 const struct graph *graph)
{
    unsigned mixed = 0;
    for (stack_id stack = 1; stack < profile->stacks.count; stack++) {
        uint32_t node = graph->tree.node_of_stack[stack];
        enum frame_kind kind = kind_of[profile_stack(profile, stack)->frame];
        if (node != 0 && kind != graph->kinds[node])
            mixed |= 1U << kind | 1U << graph->kinds[node];
    }
    return mixed;
}

static double *stack_widths(const struct profile *profile, const struct view_event *event)
{
    double *widths = memory_allocate(profile->stacks.count, sizeof(*widths));
    for (const struct view_row *row = event->rows; row < event->rows + event->row_count; row++)
        widths[row->stack] += view_row_amount(event, row) + row->baseline;
    for (stack_id stack = profile->stacks.count - 1; stack != STACK_NONE; stack--)
        widths[profile_stack(profile, stack)->caller] += widths[stack];
    return widths;
}

static uint8_t *percents_of(enum frame_kind kind, const struct profile *profile,
                            const uint8_t *kind_of, const double *widths, const struct graph *graph)
{
    AUTO_FREE double *sums = memory_allocate(graph->tree.count, sizeof(*sums));
    for (stack_id stack = 1; stack < profile->stacks.count; stack++) {
        if (kind_of[profile_stack(profile, stack)->frame] == kind)
            sums[graph->tree.node_of_stack[stack]] += widths[stack];
    }
    uint8_t *percents = memory_allocate(graph->tree.count, 1);
    for (size_t node = 1; node < graph->tree.count; node++) {
        if (sums[node] > 0)
            percents[node] = lround(100 * sums[node] / graph_width(graph, node));
    }
    return percents;
}

static void choose_main_kind(struct graph *graph, size_t node)
{
    uint8_t *largest = NULL;
    for (enum frame_kind kind = 0; kind < KIND_COUNT; kind++) {
        uint8_t *percent = graph->percents[kind] ? &graph->percents[kind][node] : NULL;
        if (percent && *percent > (largest ? *largest : 0)) {
            largest = percent;
            graph->kinds[node] = kind;
        }
    }
    if (largest)
        *largest = 0;
}

static void find_kinds(const struct view *view, const struct view_event *event, struct graph *graph)
{
    const struct profile *profile = view->profile;
    AUTO_FREE uint8_t *kind_of = memory_allocate(profile->frames.count, 1);
    for (frame_id frame = 0; frame < profile->frames.count; frame++)
        kind_of[frame] = kind_of_frame(view, frame);
    graph->kinds = memory_allocate(graph->tree.count, 1);
    for (size_t node = 0; node < graph->tree.count; node++)
        graph->kinds[node] = kind_of[graph->tree.nodes[node].frame];

    unsigned mixed = find_mixed_kinds(profile, kind_of, graph);
    if (mixed == 0)
        return;
    AUTO_FREE double *widths = stack_widths(profile, event);
    for (enum frame_kind kind = 0; kind < KIND_COUNT; kind++) {
        if (mixed & 1U << kind)
            graph->percents[kind] = percents_of(kind, profile, kind_of, widths, graph);
    }
    for (size_t node = 1; node < graph->tree.count; node++)
        choose_main_kind(graph, node);
}

void graph_build(const struct view *view, const struct view_event *event, struct graph *graph)
{
    struct view_event only = *event;
    struct view of_event = *view;
    of_event.events = &only;
    *graph = (struct graph){0};
    call_tree_build(&of_event, 1, &graph->tree);
    if (event->is_comparison)
        sum_baselines(event, graph);
    find_kinds(view, event, graph);
}

void graph_release(struct graph *graph)
{
    call_tree_release(&graph->tree);
    free(graph->before);
    free(graph->kinds);
    for (enum frame_kind kind = 0; kind < KIND_COUNT; kind++)
        free(graph->percents[kind]);
}
