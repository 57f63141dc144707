/* What changed between two sides, whom to blame, and whether the gate lets it pass. */
#pragma once

#include "analyze/compare/metric.h"
#include "analyze/compare/tally.h"

/* A function that holds less than this of both sides cannot fail the gate. */
#define LEAST_GATED_SHARE 0.01

struct comparison_options {
    const struct metric *metric; /* NULL for the sum */
    bool has_gate;
    double limit_percent;
};

struct change {
    uint32_t function; /* in the tally; 0 for the total */
    uint32_t node;     /* where most of the change is */
    bool has_callees;  /* the cost is the function's total, and not its own */
    bool is_large;     /* it holds LEAST_GATED_SHARE of a side */
    bool is_inlining;  /* what it gained is what its callees cost before they vanished */
    bool fails;
    struct estimate estimate;
    double explained; /* the part of a caller's difference that other rows hold */
};

struct comparison {
    const struct runs *runs;
    struct comparison_options options;
    struct tally tally;
    struct change total;
    struct change *changes; /* those that fail, then the significant; the largest first */
    size_t change_count;
    size_t significant_count;
    struct change focus; /* the caller that holds most of the growth, if `function` is not 0 */
    struct bar bar;      /* for a large function's own cost */
    bool fails;
};

/* The runs and their merged view must outlive the comparison. */
void comparison_build(const struct runs *runs, const struct view *view,
                      const struct comparison_options *options, struct comparison *comparison);
void comparison_release(struct comparison *comparison);

bool comparison_exceeds_limit(const struct comparison *comparison, const struct change *change);

static inline double change_difference(const struct change *change)
{
    return change->estimate.after - change->estimate.before;
}

/* The part of the difference that this row alone answers for. */
static inline double change_blame(const struct change *change)
{
    return change_difference(change) - change->explained;
}

/* In percent of the baseline; infinite for a function that is new. */
static inline double change_percent(const struct change *change)
{
    return change_difference(change) ? 100 * change_difference(change) / change->estimate.before
                                     : 0;
}

static inline bool change_is_new(const struct change *change)
{
    return change->estimate.before == 0 && change->estimate.after > 0;
}

static inline bool change_is_gone(const struct change *change)
{
    return change->estimate.before > 0 && change->estimate.after == 0;
}
