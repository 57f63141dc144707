/* The runs of both sides, in one unit and one view. */
#pragma once

#include "analyze/compare/statistics.h"
#include "analyze/view.h"
#include "base/error.h"

struct run {
    const char *name; /* of its input */
    enum side side;
    struct view_event event;
    double duration_ns; /* 0 if it is not known */
    double dropped_samples;
    double scale; /* of its amounts: 1, unless shares are compared */
};

struct runs {
    struct run *items; /* those of the base first */
    size_t count;
    size_t of_side[SIDE_COUNT];
    bool by_share;
    bool by_samples; /* asked for, or all that the runs have in common */

    /* Set by runs_merge(). */
    bool lacks_a_rate;
    double quantum[SIDE_COUNT]; /* what a usual sample adds to the side's mean */
};

/* Takes the rows and durations of the view's first event. */
void runs_add(struct runs *runs, const char *name, enum side side, struct view *view);
void runs_release(struct runs *runs);

/*
 * Refuses runs that cannot be compared. Otherwise it gives `view`, which is that of the last run,
 * a row for each stack with the mean of either side. The runs' own rows get the common unit and
 * scale, in `weight` and `squares`.
 */
struct error *runs_merge(struct runs *runs, struct view *view);

/* Turns the merged stacks around, for graphs. */
void runs_reverse(struct runs *runs, struct view *view);

/* The mean length of a side's runs, or 0 if one is not known. */
double runs_duration_ns(const struct runs *runs, enum side side);
