#include "analyze/compare/tally.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/functions.h"
#include "base/map.h"
#include "base/memory.h"

/* An amount in one run. */
struct amount {
    double weight;
    double squares; /* of its samples */
};

/* An amount over the runs of each side. */
struct moments {
    double sum[SIDE_COUNT];
    double squares_of_runs[SIDE_COUNT];
    double squares_of_samples[SIDE_COUNT];
};

static void add_amount(struct amount *sum, struct amount part)
{
    sum->weight += part.weight;
    sum->squares += part.squares;
}

/* Moves each amount into its moments, and leaves it zero. */
static void take_run(struct moments *moments, struct amount *amounts, size_t count, enum side side)
{
    for (size_t i = 0; i < count; i++) {
        moments[i].sum[side] += amounts[i].weight;
        moments[i].squares_of_runs[side] += amounts[i].weight * amounts[i].weight;
        moments[i].squares_of_samples[side] += amounts[i].squares;
        amounts[i] = (struct amount){0};
    }
}

static void measure(const struct runs *runs, const struct moments *moments, double whole,
                    struct measurement sides[SIDE_COUNT])
{
    double sample_size[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        double sum = moments->sum[side];
        sides[side] = statistics_measure(runs->of_side[side], sum, moments->squares_of_runs[side]);
        sample_size[side] = sum > 0 ? moments->squares_of_samples[side] / sum : 0;
    }
    /* The samples of a share are binomial, so one near the whole has little room to vary. */
    double share = (sides[SIDE_BASE].mean + sides[SIDE_NEW].mean) / 2 / whole;
    double room = runs->by_share ? fmax(1 - share, 0.01) : 1;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        /* A side with no sample here may have missed one as large as those of the other. */
        double missed = fmax(runs->quantum[side], sample_size[!side] / runs->of_side[side]);
        double seen = sample_size[side] / runs->of_side[side];
        sides[side].quantum = room * (seen > 0 ? seen : missed);
    }
}

static void place_rows(const struct run *run, const struct call_tree *tree, struct amount *of_node)
{
    for (size_t i = 0; i < run->event.row_count; i++) {
        const struct view_row *row = &run->event.rows[i];
        add_amount(&of_node[tree->node_of_stack[row->stack]],
                   (struct amount){row->weight, row->squares});
    }
}

static void add_to_callers(const struct call_tree *tree, struct amount *of_node)
{
    for (size_t node = tree->count - 1; node > 0; node--)
        add_amount(&of_node[tree->nodes[node].parent], of_node[node]);
}

static void find_functions(const struct view *view, struct tally *tally)
{
    const struct call_node *nodes = tally->tree.nodes;
    AUTO_MAP numbers = {0};
    AUTO_FREE uint32_t *counted_until = memory_allocate(tally->tree.count, sizeof(uint32_t));
    size_t capacity = 0;
    tally->functions = memory_reserve(NULL, &capacity, 1, sizeof(*tally->functions));
    tally->function_count = 1;
    tally->nodes[0].is_outermost = true;

    for (uint32_t node = 1; node < tally->tree.count; node++) {
        uint32_t parent = nodes[node].parent;
        uint32_t group = view->frame_roles[nodes[parent].frame] == ROLE_GROUP
                             ? parent
                             : tally->functions[tally->nodes[parent].function].group;
        uint64_t key = (uint64_t)group << 32 | function_key(view, nodes[node].frame);
        uint64_t *number = map_insert(&numbers, key);
        if (!*number) {
            *number = tally->function_count++;
            tally->functions = memory_reserve(tally->functions, &capacity, tally->function_count,
                                              sizeof(*tally->functions));
            tally->functions[*number] =
                (struct tallied_function){nodes[node].frame, .group = group};
        }
        tally->nodes[node] = (struct tallied_node){
            .function = *number,
            .owner = function_owner(view, &tally->tree, &nodes[node]) - nodes,
            .is_outermost = node >= counted_until[*number],
        };
        if (tally->nodes[node].is_outermost)
            counted_until[*number] = nodes[node].end;
    }
}

static void sum_runs(const struct runs *runs, struct tally *tally, struct moments *own,
                     struct moments *total)
{
    size_t node_count = tally->tree.count;
    AUTO_FREE struct amount *of_node = memory_allocate(node_count, sizeof(*of_node));
    AUTO_FREE struct amount *sums = memory_allocate(tally->function_count, sizeof(*sums));
    for (const struct run *run = runs->items; run < runs->items + runs->count; run++) {
        place_rows(run, &tally->tree, of_node);
        for (size_t i = 1; i < node_count; i++) {
            struct tallied_node *owner = &tally->nodes[tally->nodes[i].owner];
            add_amount(&sums[owner->function], of_node[i]);
            owner->own[run->side] += of_node[i].weight / runs->of_side[run->side];
        }
        take_run(own, sums, tally->function_count, run->side);

        add_to_callers(&tally->tree, of_node);
        for (size_t i = 0; i < node_count; i++) {
            struct tallied_node *node = &tally->nodes[i];
            if (node->is_outermost)
                add_amount(&sums[node->function], of_node[i]);
            node->total[run->side] += of_node[i].weight / runs->of_side[run->side];
            of_node[i] = (struct amount){0};
        }
        take_run(total, sums, tally->function_count, run->side);
    }
}

void tally_build(const struct runs *runs, const struct view *view, struct tally *tally)
{
    call_tree_build(view, 1, &tally->tree);
    tally->nodes = memory_allocate(tally->tree.count, sizeof(*tally->nodes));
    find_functions(view, tally);

    AUTO_FREE struct moments *own = memory_allocate(tally->function_count, sizeof(*own));
    AUTO_FREE struct moments *total = memory_allocate(tally->function_count, sizeof(*total));
    sum_runs(runs, tally, own, total);
    double whole = tally->nodes[0].total[SIDE_NEW];
    for (size_t i = 0; i < tally->function_count; i++) {
        measure(runs, &own[i], whole, tally->functions[i].own);
        measure(runs, &total[i], whole, tally->functions[i].total);
    }
}

void tally_release(struct tally *tally)
{
    call_tree_release(&tally->tree);
    free(tally->nodes);
    free(tally->functions);
}

bool *tally_changed_nodes(const struct runs *runs, const struct call_tree *tree,
                          const struct bar *bar, bool heeds_own_cost)
{
    AUTO_FREE struct amount *of_node = memory_allocate(tree->count, sizeof(*of_node));
    AUTO_FREE struct moments *own = memory_allocate(tree->count, sizeof(*own));
    AUTO_FREE struct moments *total = memory_allocate(tree->count, sizeof(*total));
    for (const struct run *run = runs->items; run < runs->items + runs->count; run++) {
        place_rows(run, tree, of_node);
        take_run(own, of_node, tree->count, run->side);
        place_rows(run, tree, of_node);
        add_to_callers(tree, of_node);
        take_run(total, of_node, tree->count, run->side);
    }
    bool *has_changed = memory_allocate(tree->count, sizeof(*has_changed));
    for (size_t node = 0; node < tree->count; node++) {
        struct measurement owns[SIDE_COUNT];
        struct measurement totals[SIDE_COUNT];
        measure(runs, &own[node], tree->nodes[0].total, owns);
        measure(runs, &total[node], tree->nodes[0].total, totals);
        double own_change = owns[SIDE_NEW].mean - owns[SIDE_BASE].mean;
        double change = totals[SIDE_NEW].mean - totals[SIDE_BASE].mean;
        has_changed[node] =
            statistics_differ(totals, bar) ||
            (heeds_own_cost && change * own_change > 0 && statistics_differ(owns, bar));
    }
    return has_changed;
}
