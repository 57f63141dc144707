#include "analyze/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/compare/blame.h"
#include "base/memory.h"

enum family {
    OF_TOTAL,
    OF_LARGE_FUNCTIONS,
    OF_LARGE_CALLERS,
    OF_SMALL_FUNCTIONS,
    FAMILY_COUNT,
};

/*
 * A 5% chance of any false alarm, divided among the families of tests, and within each equally
 * (Bonferroni). So thousands of tiny functions do not blunt the tests that matter.
 */
static const double CHANCES[FAMILY_COUNT] = {
    [OF_TOTAL] = 0.01,
    [OF_LARGE_FUNCTIONS] = 0.025,
    [OF_LARGE_CALLERS] = 0.01,
    [OF_SMALL_FUNCTIONS] = 0.005,
};

/* A caller of all the work would only repeat the total. */
#define WHOLE_SHARE 0.99

/* So that exactly the limit passes, whatever the rounding. */
#define PERCENT_TOLERANCE 1e-9

static double share_on(const struct tally *tally, const struct measurement *sides, enum side side)
{
    return sides[side].mean / tally->nodes[0].total[side];
}

static bool is_large(const struct tally *tally, const struct measurement *sides)
{
    double share = fmax(share_on(tally, sides, SIDE_BASE), share_on(tally, sides, SIDE_NEW));
    return share >= LEAST_GATED_SHARE - PERCENT_TOLERANCE;
}

static bool has_own_cost(const struct tallied_function *function)
{
    return function->own[SIDE_BASE].mean > 0 || function->own[SIDE_NEW].mean > 0;
}

static bool is_large_caller(const struct tally *tally, const struct view *view,
                            const struct tallied_function *function)
{
    const struct measurement *total = function->total;
    bool has_callees = total[SIDE_BASE].mean > function->own[SIDE_BASE].mean ||
                       total[SIDE_NEW].mean > function->own[SIDE_NEW].mean;
    bool is_whole = share_on(tally, total, SIDE_BASE) >= WHOLE_SHARE &&
                    share_on(tally, total, SIDE_NEW) >= WHOLE_SHARE;
    return view->frame_roles[function->frame] != ROLE_CLASS && has_callees && !is_whole &&
           is_large(tally, total);
}

static enum family family_of(const struct tally *tally, const struct tallied_function *function)
{
    return is_large(tally, function->own) ? OF_LARGE_FUNCTIONS : OF_SMALL_FUNCTIONS;
}

static void set_bars(const struct comparison *comparison, const struct view *view,
                     struct bar bars[FAMILY_COUNT])
{
    const struct tally *tally = &comparison->tally;
    size_t tests[FAMILY_COUNT] = {0};
    for (size_t i = 1; i < tally->function_count; i++) {
        tests[family_of(tally, &tally->functions[i])] += has_own_cost(&tally->functions[i]);
        tests[OF_LARGE_CALLERS] += is_large_caller(tally, view, &tally->functions[i]);
    }
    const size_t *runs = comparison->runs->of_side;
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        double chance = CHANCES[family] / (tests[family] ? tests[family] : 1);
        bars[family] = statistics_bar(chance, runs[SIDE_BASE], runs[SIDE_NEW]);
    }
}

static void add_own_changes(struct comparison *comparison, const struct bar *bars)
{
    const struct tally *tally = &comparison->tally;
    for (uint32_t i = 1; i < tally->function_count; i++) {
        const struct tallied_function *function = &tally->functions[i];
        if (has_own_cost(function))
            comparison->changes[comparison->change_count++] = (struct change){
                .function = i,
                .is_large = is_large(tally, function->own),
                .estimate = statistics_estimate(function->own, &bars[family_of(tally, function)]),
            };
    }
}

/* Returns the number of callers. */
static size_t estimate_callers(const struct tally *tally, const struct view *view,
                               const struct bar *bar, struct change *callers)
{
    size_t count = 0;
    for (uint32_t i = 1; i < tally->function_count; i++) {
        const struct tallied_function *function = &tally->functions[i];
        if (is_large_caller(tally, view, function))
            callers[count++] = (struct change){
                .function = i,
                .has_callees = true,
                .is_large = true,
                .estimate = statistics_estimate(function->total, bar),
            };
    }
    return count;
}

static void measure_metric(struct comparison *comparison)
{
    struct metric_table table;
    metric_table_build(comparison->runs, &comparison->tally, comparison->options.metric, &table);
    metric_estimate(&table, 0, &comparison->total.estimate);
    for (size_t i = 0; i < comparison->change_count; i++)
        metric_estimate(&table, comparison->changes[i].function, &comparison->changes[i].estimate);
    metric_table_release(&table);
}

bool comparison_exceeds_limit(const struct comparison *comparison, const struct change *change)
{
    return change_percent(change) > comparison->options.limit_percent + PERCENT_TOLERANCE;
}

static void judge(struct comparison *comparison, struct change *change)
{
    change->fails = comparison->options.has_gate && change->is_large && !change->is_inlining &&
                    change->estimate.is_significant && comparison_exceeds_limit(comparison, change);
    comparison->fails |= change->fails;
}

static int rank(const struct change *change)
{
    return change->fails + change->estimate.is_significant;
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *one = left;
    const struct change *other = right;
    if (rank(one) != rank(other))
        return rank(other) - rank(one);
    double one_size = fabs(change_blame(one));
    double other_size = fabs(change_blame(other));
    if (one_size != other_size)
        return one_size > other_size ? -1 : 1;
    if (one->estimate.after != other->estimate.after)
        return one->estimate.after > other->estimate.after ? -1 : 1;
    return one->function != other->function ? (one->function > other->function ? 1 : -1)
                                            : one->has_callees - other->has_callees;
}

void comparison_build(const struct runs *runs, const struct view *view,
                      const struct comparison_options *options, struct comparison *comparison)
{
    *comparison = (struct comparison){runs, .options = *options};
    struct tally *tally = &comparison->tally;
    tally_build(runs, view, tally);
    struct bar bars[FAMILY_COUNT];
    set_bars(comparison, view, bars);
    comparison->bar = bars[OF_LARGE_FUNCTIONS];

    comparison->total = (struct change){
        .has_callees = true,
        .is_large = true,
        .estimate = statistics_estimate(tally->functions[0].total, &bars[OF_TOTAL]),
    };
    comparison->changes = memory_allocate(2 * tally->function_count, sizeof(struct change));
    add_own_changes(comparison, bars);
    blame_find_places(tally, comparison->changes, comparison->change_count);
    if (options->metric) {
        measure_metric(comparison);
    } else {
        AUTO_FREE struct change *callers = memory_allocate(tally->function_count, sizeof(*callers));
        size_t count = estimate_callers(tally, view, &bars[OF_LARGE_CALLERS], callers);
        blame_find_places(tally, callers, count);
        blame_excuse_inlining(comparison);
        blame_add_callers(comparison, callers, count);
        blame_find_focus(comparison, callers, count);
    }

    judge(comparison, &comparison->total);
    for (size_t i = 0; i < comparison->change_count; i++) {
        judge(comparison, &comparison->changes[i]);
        comparison->significant_count += comparison->changes[i].estimate.is_significant;
    }
    qsort(comparison->changes, comparison->change_count, sizeof(struct change), compare_changes);
}

void comparison_release(struct comparison *comparison)
{
    tally_release(&comparison->tally);
    free(comparison->changes);
}
