/* Figures of the single durations of calls or waits, such as their 99th percentile. */
#pragma once

#include "analyze/compare/tally.h"

#define METRIC_NAMES "total mean p50 p90 p95 p99 p99.9 max"

struct metric {
    const char *name;
    double quantile; /* 0 for the mean */
};

/* Returns NULL for "total". */
const struct metric *metric_named(const char *name);

/* The durations of each function and of the whole, by run. */
struct metric_table {
    const struct runs *runs;
    const struct metric *metric;
    struct timed_event *events;
    size_t *starts; /* by function, and one more: the index of its first event */
};

void metric_table_build(const struct runs *runs, const struct tally *tally,
                        const struct metric *metric, struct metric_table *table);
void metric_table_release(struct metric_table *table);

/* Turns the estimate of a function's sum into that of the metric, at the same chance of error. */
void metric_estimate(const struct metric_table *table, uint32_t function,
                     struct estimate *estimate);
