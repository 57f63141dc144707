#include "analyze/compare/blame.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

#define LEAST_UNEXPLAINED 0.5
#define LEAST_ABSORBED 0.8
#define LEAST_FOCUSED 0.8
#define NEARLY_AS_STEEP 0.9

static double difference(const double amounts[SIDE_COUNT])
{
    return amounts[SIDE_NEW] - amounts[SIDE_BASE];
}

static enum side larger_side(const struct change *change)
{
    return change_difference(change) >= 0 ? SIDE_NEW : SIDE_BASE;
}

/* Positive if the node moved the same way as the whole change. */
static double contribution(const struct tallied_node *node, const struct change *change)
{
    const double *amounts = change->has_callees ? node->total : node->own;
    if (amounts[SIDE_BASE] == 0 && amounts[SIDE_NEW] == 0)
        return -INFINITY;
    return larger_side(change) == SIDE_NEW ? difference(amounts) : -difference(amounts);
}

void blame_find_places(const struct tally *tally, struct change *changes, size_t count)
{
    AUTO_FREE uint32_t *numbers = memory_allocate(tally->function_count, sizeof(*numbers));
    for (size_t i = 0; i < count; i++)
        numbers[changes[i].function] = i + 1;
    for (uint32_t node = 1; node < tally->tree.count; node++) {
        uint32_t number = numbers[tally->nodes[node].function];
        if (!number)
            continue;
        struct change *change = &changes[number - 1];
        if (!change->node || contribution(&tally->nodes[node], change) >
                                 contribution(&tally->nodes[change->node], change))
            change->node = node;
    }
}

void blame_excuse_inlining(struct comparison *comparison)
{
    const struct tally *tally = &comparison->tally;
    AUTO_FREE double *absorbed = memory_allocate(tally->function_count, sizeof(*absorbed));
    AUTO_FREE uint32_t *heir = memory_allocate(tally->tree.count, sizeof(*heir));
    for (uint32_t i = 1; i < tally->tree.count; i++) {
        const struct tallied_node *node = &tally->nodes[i];
        bool is_gone = tally->functions[node->function].total[SIDE_NEW].mean == 0;
        heir[i] = is_gone ? heir[tally->tree.nodes[i].parent] : node->function;
        absorbed[heir[i]] += is_gone ? node->own[SIDE_BASE] : 0;
    }
    for (size_t i = 0; i < comparison->change_count; i++) {
        struct change *change = &comparison->changes[i];
        double together = change->estimate.before + absorbed[change->function];
        change->is_inlining =
            change->estimate.is_significant && change_difference(change) > 0 &&
            absorbed[change->function] >= LEAST_ABSORBED * change_difference(change) &&
            change->estimate.after <= together * (1 + comparison->options.limit_percent / 100);
    }
}

/* What is still to be explained, by the side that is the larger one for the caller in question. */
struct remainder {
    const struct tally *tally;
    bool *is_explained;            /* by node */
    double (*of_node)[SIDE_COUNT]; /* with its callees */
    double (*of_caller)[SIDE_COUNT];
};

/*
 * A node gets the change of its function as a whole, in proportion to its part of that function.
 * So cost that only moved between callers, as when one is renamed or wrapped, adds up to nothing.
 */
static void sum_remainder(struct remainder *remainder)
{
    const struct tally *tally = remainder->tally;
    memset(remainder->of_node, 0, tally->tree.count * sizeof(*remainder->of_node));
    memset(remainder->of_caller, 0, tally->function_count * sizeof(*remainder->of_caller));
    for (size_t i = tally->tree.count - 1; i > 0; i--) {
        const struct tallied_node *node = &tally->nodes[i];
        const struct measurement *own = tally->functions[node->function].own;
        double change = own[SIDE_NEW].mean - own[SIDE_BASE].mean;
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            double *sum = &remainder->of_node[i][side];
            if (!remainder->is_explained[i] && node->own[side] > 0)
                *sum += change * node->own[side] / own[side].mean;
            remainder->of_node[tally->tree.nodes[i].parent][side] += *sum;
            remainder->of_caller[node->function][side] += node->is_outermost ? *sum : 0;
        }
    }
}

static void explain_own_changes(const struct comparison *comparison, struct remainder *remainder)
{
    const struct tally *tally = &comparison->tally;
    AUTO_FREE bool *is_blamed = memory_allocate(tally->function_count, sizeof(*is_blamed));
    for (size_t i = 0; i < comparison->change_count; i++) {
        const struct change *change = &comparison->changes[i];
        is_blamed[change->function] =
            change->estimate.is_significant && (change->is_large || change->is_inlining);
    }
    for (size_t i = 1; i < tally->tree.count; i++)
        remainder->is_explained[i] = is_blamed[tally->nodes[i].function];
}

static void explain_callees(struct remainder *remainder, uint32_t function)
{
    const struct tally *tally = remainder->tally;
    for (size_t i = 1; i < tally->tree.count; i++) {
        if (tally->nodes[i].function == function && tally->nodes[i].is_outermost)
            memset(&remainder->is_explained[i], true, tally->tree.nodes[i].end - i);
    }
}

static int innermost_first(const void *left, const void *right)
{
    const struct change *one = left;
    const struct change *other = right;
    double one_size = one->estimate.before + one->estimate.after;
    double other_size = other->estimate.before + other->estimate.after;
    if (one_size != other_size)
        return one_size < other_size ? -1 : 1;
    return one->node > other->node ? -1 : 1;
}

static double unexplained(const struct remainder *remainder, const struct change *caller)
{
    return remainder->of_caller[caller->function][larger_side(caller)];
}

static bool is_below(const struct tally *tally, uint32_t node, uint32_t function)
{
    while (node != 0 && tally->nodes[node].function != function)
        node = tally->tree.nodes[node].parent;
    return node != 0;
}

/* Returns the innermost of the callers so far that holds nearly all that `outer` would explain. */
static const struct change *narrow_down(const struct remainder *remainder,
                                        const struct change *callers, const struct change *outer)
{
    for (const struct change *inner = callers; inner < outer; inner++) {
        if (inner->estimate.is_significant && larger_side(inner) == larger_side(outer) &&
            unexplained(remainder, inner) / unexplained(remainder, outer) >= LEAST_FOCUSED &&
            is_below(remainder->tally, inner->node, outer->function))
            return inner;
    }
    return outer;
}

void blame_add_callers(struct comparison *comparison, struct change *callers, size_t count)
{
    const struct tally *tally = &comparison->tally;
    struct remainder remainder = {
        .tally = tally,
        .is_explained = memory_allocate(tally->tree.count, sizeof(bool)),
        .of_node = memory_allocate(tally->tree.count, sizeof(*remainder.of_node)),
        .of_caller = memory_allocate(tally->function_count, sizeof(*remainder.of_caller)),
    };
    explain_own_changes(comparison, &remainder);
    sum_remainder(&remainder);
    qsort(callers, count, sizeof(*callers), innermost_first);
    for (const struct change *caller = callers; caller < callers + count; caller++) {
        if (!caller->estimate.is_significant ||
            unexplained(&remainder, caller) / change_difference(caller) < LEAST_UNEXPLAINED)
            continue;
        struct change blamed = *narrow_down(&remainder, callers, caller);
        blamed.explained = change_difference(&blamed) - unexplained(&remainder, &blamed);
        comparison->changes[comparison->change_count++] = blamed;
        explain_callees(&remainder, blamed.function);
        sum_remainder(&remainder);
    }
    free(remainder.is_explained);
    free(remainder.of_node);
    free(remainder.of_caller);
}

/* Returns NULL if no row grew. */
static const struct change *find_largest_growth(const struct comparison *comparison, double *sum)
{
    const struct change *largest = NULL;
    for (size_t i = 0; i < comparison->change_count; i++) {
        const struct change *change = &comparison->changes[i];
        if (!change->estimate.is_significant || change_blame(change) <= 0)
            continue;
        *sum += change_blame(change);
        if (!largest || change_blame(change) > change_blame(largest))
            largest = change;
    }
    return largest;
}

void blame_find_focus(struct comparison *comparison, const struct change *callers, size_t count)
{
    const struct tally *tally = &comparison->tally;
    double growth = 0;
    const struct change *largest = find_largest_growth(comparison, &growth);
    double most = LEAST_FOCUSED * fmax(growth, change_difference(&comparison->total));
    if (!largest || change_blame(largest) >= most)
        return;
    AUTO_FREE bool *is_above = memory_allocate(tally->function_count, sizeof(*is_above));
    for (uint32_t node = largest->node; node != 0; node = tally->tree.nodes[node].parent)
        is_above[tally->nodes[node].function] = true;

    /* The steepest rise marks where the growth enters. Of its like, the outermost is best known. */
    double steepest = 0;
    for (const struct change *caller = callers; caller < callers + count; caller++) {
        if (!is_above[caller->function] || change_difference(caller) < most)
            continue;
        double rise = change_percent(caller);
        steepest = fmax(steepest, rise);
        if (rise >= NEARLY_AS_STEEP * steepest &&
            NEARLY_AS_STEEP * rise > change_percent(&comparison->total))
            comparison->focus = *caller;
    }
}
