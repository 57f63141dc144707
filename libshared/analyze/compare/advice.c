#include "analyze/compare/advice.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"

#define NOTABLE_LENGTH_RATIO 1.25
#define NOTABLE_TOTAL_RATIO 1.5

static void describe_runs(const struct runs *runs, struct buffer *out)
{
    if (runs->count == SIDE_COUNT)
        buffer_append_string(
            out, "With one run a side, run-to-run noise is not known: the "
                 "intervals hold sampling error alone. A gate needs five runs a side.\n");
    else if (runs->of_side[SIDE_BASE] == 1 || runs->of_side[SIDE_NEW] == 1)
        buffer_append_string(out, "One side has a single run, which is taken to be as noisy as "
                                  "the runs of the other.\n");
    if (runs->lacks_a_rate)
        buffer_append_string(out, "Not every input states its sampling rate, so samples are "
                                  "compared. If the rates differ, use --share.\n");
    double dropped = 0;
    for (size_t i = 0; i < runs->count; i++)
        dropped += runs->items[i].dropped_samples;
    if (dropped > 0)
        buffer_append_format(out, "%s samples were lost while recording, so amounts are low.\n",
                             units_format_count(dropped).text);
}

static bool differ_by(double one, double other, double ratio)
{
    return fmax(one, other) >= ratio * fmin(one, other);
}

static void suggest_shares(const struct comparison *comparison, struct buffer *out)
{
    if (comparison->runs->by_share || comparison->options.metric)
        return;
    double before_ns = runs_duration_ns(comparison->runs, SIDE_BASE);
    double after_ns = runs_duration_ns(comparison->runs, SIDE_NEW);
    bool has_times = before_ns > 0 && after_ns > 0;
    const struct estimate *total = &comparison->total.estimate;
    if (has_times && differ_by(before_ns, after_ns, NOTABLE_LENGTH_RATIO))
        buffer_append_format(out, "The runs last %s before and %s after.",
                             units_format_duration(before_ns).text,
                             units_format_duration(after_ns).text);
    else if (!has_times && differ_by(total->before, total->after, NOTABLE_TOTAL_RATIO))
        buffer_append_string(out, "The totals are far apart.");
    else
        return;
    buffer_append_string(out, " Unless both did the same work, use --share.\n");
}

static void describe_need(const struct comparison *comparison, const struct estimate *estimate,
                          struct buffer *out)
{
    const size_t *runs = comparison->runs->of_side;
    double harmonic_mean = 2 / (1.0 / runs[SIDE_BASE] + 1.0 / runs[SIDE_NEW]);
    double visible = statistics_visible_growth(estimate);
    size_t needed =
        statistics_runs_needed(estimate, harmonic_mean, comparison->options.limit_percent / 100);
    if (isfinite(visible))
        buffer_append_format(out, "only %s%% would show",
                             units_format_count(ceil(100 * visible)).text);
    else
        buffer_append_string(out, "no change would show");
    if (needed == SIZE_MAX)
        buffer_append_string(out, ". It takes far more samples.\n");
    else
        buffer_append_format(
            out, ". It takes about %s %s.\n", units_format_count((double)needed).text,
            comparison->runs->count == SIDE_COUNT ? "times the samples" : "runs a side");
}

static bool is_thin(const struct comparison *comparison, const struct estimate *estimate)
{
    return !estimate->is_significant &&
           !(100 * statistics_visible_growth(estimate) <= comparison->options.limit_percent);
}

static int clearest_first(const void *left, const void *right)
{
    double one = statistics_visible_growth(left);
    double other = statistics_visible_growth(right);
    return (one > other) - (one < other);
}

static void describe_thinness(const struct comparison *comparison, struct buffer *out)
{
    double limit = comparison->options.limit_percent;
    if (!comparison->runs->by_share && is_thin(comparison, &comparison->total.estimate)) {
        buffer_append_format(out, "Too thin to see %g%% in the total: ", limit);
        describe_need(comparison, &comparison->total.estimate, out);
    }
    AUTO_FREE struct estimate *thin = memory_allocate(comparison->change_count, sizeof(*thin));
    size_t thin_count = 0;
    size_t large_count = 0;
    for (size_t i = 0; i < comparison->change_count; i++) {
        const struct change *change = &comparison->changes[i];
        if (!change->is_large || change->has_callees || change->estimate.before == 0)
            continue;
        large_count++;
        if (is_thin(comparison, &change->estimate))
            thin[thin_count++] = change->estimate;
    }
    if (thin_count == 0)
        return;
    qsort(thin, thin_count, sizeof(*thin), clearest_first);
    buffer_append_format(out, "Too thin to see %g%% in %zu of %zu function%s over 1%%: %s", limit,
                         thin_count, large_count, large_count > 1 ? "s" : "",
                         thin_count > 1 ? "typically " : "");
    describe_need(comparison, &thin[thin_count / 2], out);
}

void advice_describe(const struct comparison *comparison, struct buffer *out)
{
    describe_runs(comparison->runs, out);
    suggest_shares(comparison, out);
    bool found_nothing =
        comparison->options.has_gate ? !comparison->fails : comparison->significant_count == 0;
    if (found_nothing && comparison->options.limit_percent > 0)
        describe_thinness(comparison, out);
}
