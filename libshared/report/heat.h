/* From events to prof-heat's finished outputs. */
#pragma once

#include "model/event.h"
#include "report/options.h"
#include "report/writers.h"

/* All zeros is the default. */
struct heat_options {
    struct report_options report;
    struct string_list inputs; /* for the commands that are suggested */
    bool stalls;
    bool timeline;
    bool is_utc;
};

extern const struct writer HEAT_WRITERS[];

struct heat_report;

/* Opens every output. The profile and the options must outlive the report. */
struct error *heat_report_create(struct profile *profile, const struct heat_options *options,
                                 struct heat_report **result);

/* Removes the outputs that were never finished. Accepts NULL. */
void heat_report_destroy(struct heat_report *report);

/* Between these two, the sink takes the events of one input. */
struct event_sink *heat_report_begin_input(struct heat_report *report);
struct error *heat_report_end_input(struct heat_report *report, const char *name);

/* Writes and closes the outputs. */
struct error *heat_report_finish(struct heat_report *report);
