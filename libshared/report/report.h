/* From events to finished outputs: the one path that prof-report and the recorders share. */
#pragma once

#include "model/event.h"
#include "report/options.h"

struct report;

/*
 * Opens every output, so that one that cannot be written fails before the work starts. With no
 * -o, the output is standard output. `default_format` serves where neither -f nor an extension
 * names one. The profile and the options must outlive the report.
 */
struct error *report_create(struct profile *profile, const struct report_options *options,
                            const char *default_format, struct report **result);

struct event_sink *report_sink(struct report *report);

/* Whether any output depends on the lines or bytecode indices of frames. */
bool report_shows_lines(const struct report *report);

/* Calls `action` with the writer of each JFR output. Returns their count. */
struct jfr_writer;
size_t report_visit_jfr(struct report *report, void (*action)(struct jfr_writer *, void *),
                        void *argument);

/* Says that the events to come are from another file. */
void report_begin_input(struct report *report);

/* For --follow: writes the views of the events so far, over the last on a terminal. */
struct error *report_refresh(struct report *report);

/* Makes the streamed outputs, such as JFR, readable up to here, under their final names. */
struct error *report_flush(struct report *report);

/* Whether it keeps nothing that it has flushed, as when all of its outputs are JFR. */
bool report_can_restart(struct report *report);

/*
 * After a flush and a renewal of the profile: replaces the report with one that knows none of the
 * old ids, and goes on in the same outputs. After a failure it can only be destroyed.
 */
struct error *report_restart(struct report **report);

/* Writes the views and closes the outputs. */
struct error *report_finish(struct report *report);

/* Removes the outputs that were never finished or flushed. Accepts NULL. */
void report_destroy(struct report *report);
