/*
 * Plans the periods of a perf event. Setting one costs as much as a sample, so each serves for a
 * run of signals. Over a run the samples gain about one interval on their spans, and over the next
 * they lose one. So a run visits every place in a span alike, and since its length is random, no
 * rhythm in the program can keep step for long.
 */
#pragma once

#include <stdbool.h>

#include "sys/mix.h"

/* Longer runs are cheaper, but give a rhythm that one of them happens to match more weight. */
#define SWEEP_RUN_NS 80000000
#define SWEEP_FEWEST_SIGNALS 8
#define SWEEP_MOST_SIGNALS 32
/* The start of the runs can add a fifteenth of a sample, which shows in a short thread. */
#define SWEEP_SINGLE_SIGNALS 8

/* Zeroed but for `place`, it is ready. */
struct sweep {
    int64_t place; /* of the latest sample, from its span's start; it may be outside the span */
    uint64_t runs;
};

struct sweep_run {
    int64_t period;
    uint32_t signals;
};

static inline int64_t sweep_usual_signals(int64_t interval)
{
    int64_t signals = SWEEP_RUN_NS / interval;
    if (signals < SWEEP_FEWEST_SIGNALS)
        return SWEEP_FEWEST_SIGNALS;
    return signals < SWEEP_MOST_SIGNALS ? signals : SWEEP_MOST_SIGNALS;
}

static inline int64_t sweep_random_around(uint64_t *random, int64_t middle, int64_t reach)
{
    return middle - reach + (int64_t)mix_random_below(random, 2 * reach + 1);
}

static inline struct sweep_run sweep_plan_single(struct sweep *sweep, int64_t interval,
                                                 uint64_t *random)
{
    int64_t change = (int64_t)mix_random_below(random, interval) - sweep->place;
    if (change <= -interval)
        change = -interval / 2;
    sweep->place += change;
    return (struct sweep_run){interval + change, 1};
}

/* Returns the next run, and leaves `sweep` as it will be after that. */
static inline struct sweep_run sweep_plan(struct sweep *sweep, int64_t interval, uint64_t *random)
{
    if (sweep->runs < SWEEP_SINGLE_SIGNALS) {
        sweep->runs++;
        return sweep_plan_single(sweep, interval, random);
    }
    int64_t usual_signals = sweep_usual_signals(interval);
    int64_t signals = sweep_random_around(random, usual_signals, usual_signals / 2);

    int64_t from_middle = sweep->place - interval / 2;
    bool is_rising = from_middle < 0;
    int64_t way_back = is_rising ? -from_middle : from_middle;
    int64_t distance =
        sweep_random_around(random, way_back > interval ? way_back : interval, interval / 8);
    /* It begins as if in the middle of a run. To make for the middle would favour that a while. */
    if (sweep->runs++ == SWEEP_SINGLE_SIGNALS) {
        is_rising = mix_random_below(random, 2);
        distance /= 2;
        signals /= 2;
    }

    int64_t step = distance / signals < interval / 2 ? distance / signals : interval / 2;
    int64_t change = is_rising ? step : -step;
    sweep->place += signals * change;
    return (struct sweep_run){interval + change, (uint32_t)signals};
}
