/* From the runs of two sides to finished outputs and a verdict. */
#pragma once

#include "analyze/compare/statistics.h"
#include "model/event.h"
#include "report/options.h"
#include "report/writers.h"

/* All zeros is the default. */
struct diff_options {
    struct report_options report;
    const char *fail_above;
    const char *metric;
    bool by_share;
    bool exact_names;
};

extern const struct writer DIFF_WRITERS[];

struct diff;

/* Opens every output. The profile and the options must outlive the diff. */
struct error *diff_create(struct profile *profile, const struct diff_options *options,
                          struct diff **result);

/* Removes the outputs that were never finished. Accepts NULL. */
void diff_destroy(struct diff *diff);

/* Between these two, the sink takes the events of one run. The base's runs come first. */
struct error *diff_begin_run(struct diff *diff, struct event_sink **sink);
struct error *diff_end_run(struct diff *diff, const char *name, enum side side);

/* Compares, writes and closes the outputs. */
struct error *diff_finish(struct diff *diff, bool *is_regression);
