#include <stdlib.h>

#include "analyze/compare/blame.h"
#include "base/memory.h"

#define LEAST_UNEXPLAINED 0.5
#define NEARLY_ALL 0.8

/* A row within the gate's limit cannot answer for a caller that is past it. */
enum severity {
    WITHIN_LIMIT,
    PAST_LIMIT,
    SEVERITY_COUNT,
};

/* The change that no row explains yet, as it is for a caller of either severity. */
struct remainder {
    const struct comparison *comparison;
    double (*own)[SEVERITY_COUNT];       /* by node */
    double (*total)[SEVERITY_COUNT];     /* by node, with its callees */
    double (*of_caller)[SEVERITY_COUNT]; /* by function */
};

static double difference(const double amounts[SIDE_COUNT])
{
    return amounts[SIDE_NEW] - amounts[SIDE_BASE];
}

static enum severity severity_of(const struct comparison *comparison, const struct change *change)
{
    return comparison_exceeds_limit(comparison, change) ? PAST_LIMIT : WITHIN_LIMIT;
}

/*
 * The change of each function as a whole is divided among its nodes that moved the same way. So
 * cost that only moved between callers, as when one is renamed or wrapped, adds up to nothing.
 */
static void divide_changes(struct remainder *remainder)
{
    const struct tally *tally = &remainder->comparison->tally;
    AUTO_FREE double *net = memory_allocate(tally->function_count, sizeof(*net));
    AUTO_FREE double *gross = memory_allocate(tally->function_count, sizeof(*gross));
    const struct tallied_node *end = tally->nodes + tally->tree.count;
    for (const struct tallied_node *node = tally->nodes; node < end; node++)
        net[node->function] += difference(node->own);
    for (const struct tallied_node *node = tally->nodes; node < end; node++) {
        if (difference(node->own) * net[node->function] > 0)
            gross[node->function] += difference(node->own);
    }
    for (const struct tallied_node *node = tally->nodes; node < end; node++) {
        if (difference(node->own) * net[node->function] <= 0)
            continue;
        double *own = remainder->own[node - tally->nodes];
        own[WITHIN_LIMIT] = net[node->function] * difference(node->own) / gross[node->function];
        own[PAST_LIMIT] = own[WITHIN_LIMIT];
    }
}

static void sum_remainder(struct remainder *remainder)
{
    const struct tally *tally = &remainder->comparison->tally;
    memcpy(remainder->total, remainder->own, tally->tree.count * sizeof(*remainder->total));
    memset(remainder->of_caller, 0, tally->function_count * sizeof(*remainder->of_caller));
    for (size_t i = tally->tree.count - 1; i > 0; i--) {
        const struct tallied_node *node = &tally->nodes[i];
        for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++) {
            double total = remainder->total[i][severity];
            remainder->total[tally->tree.nodes[i].parent][severity] += total;
            remainder->of_caller[node->function][severity] += node->is_outermost ? total : 0;
        }
    }
}

static void explain_node(struct remainder *remainder, size_t node, const struct change *change)
{
    remainder->own[node][WITHIN_LIMIT] = 0;
    if (severity_of(remainder->comparison, change) == PAST_LIMIT || change_difference(change) < 0)
        remainder->own[node][PAST_LIMIT] = 0;
}

static void explain_own_changes(struct remainder *remainder)
{
    const struct comparison *comparison = remainder->comparison;
    const struct tally *tally = &comparison->tally;
    AUTO_FREE uint32_t *numbers = memory_allocate(tally->function_count, sizeof(*numbers));
    for (size_t i = 0; i < comparison->change_count; i++) {
        const struct change *change = &comparison->changes[i];
        if (change->estimate.is_significant && (change->is_large || change->is_inlining))
            numbers[change->function] = i + 1;
    }
    for (size_t node = 1; node < tally->tree.count; node++) {
        uint32_t number = numbers[tally->nodes[node].function];
        if (number)
            explain_node(remainder, node, &comparison->changes[number - 1]);
    }
}

static void explain_callees(struct remainder *remainder, const struct change *caller)
{
    const struct tally *tally = &remainder->comparison->tally;
    uint32_t end = 0;
    for (size_t node = 1; node < tally->tree.count; node++) {
        if (tally->nodes[node].function == caller->function && tally->nodes[node].is_outermost)
            end = tally->tree.nodes[node].end;
        if (node < end)
            explain_node(remainder, node, caller);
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
    return remainder->of_caller[caller->function][severity_of(remainder->comparison, caller)];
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
        if (inner->estimate.is_significant &&
            change_difference(inner) * change_difference(outer) > 0 &&
            severity_of(remainder->comparison, inner) ==
                severity_of(remainder->comparison, outer) &&
            unexplained(remainder, inner) / unexplained(remainder, outer) >= NEARLY_ALL &&
            is_below(&remainder->comparison->tally, inner->node, outer->function))
            return inner;
    }
    return outer;
}

void blame_add_callers(struct comparison *comparison, struct change *callers, size_t count)
{
    const struct tally *tally = &comparison->tally;
    struct remainder remainder = {
        .comparison = comparison,
        .own = memory_allocate(tally->tree.count, sizeof(*remainder.own)),
        .total = memory_allocate(tally->tree.count, sizeof(*remainder.total)),
        .of_caller = memory_allocate(tally->function_count, sizeof(*remainder.of_caller)),
    };
    divide_changes(&remainder);
    explain_own_changes(&remainder);
    sum_remainder(&remainder);
    qsort(callers, count, sizeof(*callers), innermost_first);
    for (const struct change *caller = callers; caller < callers + count; caller++) {
        if (!caller->estimate.is_significant ||
            unexplained(&remainder, caller) / change_difference(caller) < LEAST_UNEXPLAINED)
            continue;
        struct change blamed = *narrow_down(&remainder, callers, caller);
        blamed.explained = change_difference(&blamed) - unexplained(&remainder, &blamed);
        comparison->changes[comparison->change_count++] = blamed;
        explain_callees(&remainder, &blamed);
        sum_remainder(&remainder);
    }
    free(remainder.own);
    free(remainder.total);
    free(remainder.of_caller);
}
