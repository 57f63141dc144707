#include "analyze/compare/blame.h"

#include <math.h>

#include "base/memory.h"

#define LEAST_ABSORBED 0.8
#define LEAST_FOCUSED 0.8
#define NEARLY_AS_STEEP 0.9

/* Positive if the node moved the same way as the whole change. */
static double contribution(const struct tallied_node *node, const struct change *change)
{
    const double *amounts = change->has_callees ? node->total : node->own;
    if (amounts[SIDE_BASE] == 0 && amounts[SIDE_NEW] == 0)
        return -INFINITY;
    double difference = amounts[SIDE_NEW] - amounts[SIDE_BASE];
    return change_difference(change) >= 0 ? difference : -difference;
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
