#include "report/report.h"

#include <stdlib.h>

#include "analyze/calls/tables.h"
#include "analyze/grain.h"
#include "analyze/holders.h"
#include "analyze/view_builder.h"
#include "analyze/waits/summary.h"
#include "base/memory.h"
#include "base/message.h"
#include "model/gauges.h"
#include "report/jfr_stream.h"
#include "report/relevance.h"

#define EVENT_LIST_WIDTH 60
#define CLEAR_SCREEN "\x1b[H\x1b[2J"

struct report {
    struct event_sink selected; /* hands each selected event to the streams and the sums */
    struct event_sink witness;  /* gets them before --holders moves them */
    struct event_sink gauges;
    struct profile *profile;
    const struct report_options *options;
    const char *default_format;
    struct shape_options shape;
    struct view_style style;
    struct names *names;
    struct selection *selection;
    struct aggregate aggregate;
    struct aggregate of_holders;
    struct wait_tally waits;
    struct wait_summary summary; /* of the latest view */
    struct call_tally calls;
    struct call_tables call_tables; /* likewise */
    struct shaper shaper;
    struct destinations destinations;
    bool has_views;
    bool has_streams;
    bool shows_every_event;
    bool tells_of_waits;
    bool shows_holders_too;
    bool has_refreshed;
};

static struct error *write_to_streams(struct report *report, const struct event *event)
{
    bool is_gauge = gauge_is_reading(report->profile, event);
    struct error *error = NULL;
    for (size_t i = 0; i < report->destinations.count && report->has_streams; i++) {
        const struct destination *destination = &report->destinations.items[i];
        if (destination->stream && (!is_gauge || destination->writer->keeps_gauges)) {
            struct event_sink *stream = destination->writer->stream->sink(destination->stream);
            error = error_first(error, stream->accept(stream, event));
        }
    }
    return error;
}

static struct error *accept_selected(struct event_sink *sink, const struct event *event)
{
    struct report *report = (struct report *)sink;
    struct event_sink *sums = &report->aggregate.sink;
    struct error *error = report->has_views ? sums->accept(sums, event) : NULL;
    return report->options->is_recording ? error
                                         : error_first(error, write_to_streams(report, event));
}

static struct error *accept_witnessed(struct event_sink *sink, const struct event *event)
{
    struct report *report = (struct report *)((char *)sink - offsetof(struct report, witness));
    struct profile *profile = report->profile;
    if (report->tells_of_waits) {
        wait_tally_add(&report->waits, event);
        call_tally_add(&report->calls, event);
    }
    uint32_t family = profile_event_type(profile, event->type)->family;
    struct error *error = NULL;
    if (report->aggregate.of_holders && (family == FAMILY_LOCK || family == FAMILY_NATIVELOCK))
        error = holders_split(profile, event, &report->of_holders.sink);
    return report->options->is_recording ? error_first(error, write_to_streams(report, event))
                                         : error;
}

static struct error *accept_gauge(struct event_sink *sink, const struct event *event)
{
    return write_to_streams((struct report *)((char *)sink - offsetof(struct report, gauges)),
                            event);
}

static struct error *open_destinations(struct report *report, struct profile *profile,
                                       struct destinations *earlier)
{
    struct destination_request request = {
        .earlier = earlier,
        .options = report->options,
        .writers = REPORT_WRITERS,
        .default_format = report->default_format,
        .stream = {.profile = profile, .names = report->names},
    };
    struct error *error = destinations_open(&report->destinations, &request);
    for (size_t i = 0; i < report->destinations.count && !error; i++) {
        const struct writer *writer = report->destinations.items[i].writer;
        report->has_streams |= writer->stream != NULL;
        report->has_views |= writer->stream == NULL;
        report->shows_every_event |= writer->shows_every_event;
        report->tells_of_waits |= writer->tells_of_waits;
        report->shows_holders_too |= writer->shows_holders_too;
    }
    return error;
}

static struct error *connect_stages(struct report *report, struct profile *profile)
{
    const struct report_options *options = report->options;
    struct selection_request request = {
        .profile = profile,
        .options = &options->selection,
        .names = report->names,
        .next = &report->selected,
        .witness = &report->witness,
        .gauges = &report->gauges,
        .shows_threads = options->threads,
        .needs_times = report->shape.slice_ns != 0,
        .passes_choice = report->has_streams && !options->is_recording,
    };
    struct error *error = selection_create(&request, &report->selection);
    if (error)
        return error;
    const struct census *census = selection_census(report->selection);
    aggregate_init(&report->aggregate, census, report->shape.slice_ns);
    aggregate_init(&report->of_holders, census, report->shape.slice_ns);
    if (report->shows_holders_too && !options->selection.holders)
        report->aggregate.of_holders = &report->of_holders;
    if (options->is_live && selection_waits_for_the_end(report->selection))
        return error_create(
            "--follow cannot be combined with --from, --to, --slice, --span, --latency or "
            "--leak, which need the whole input");
    return NULL;
}

static struct error *create(struct profile *profile, const struct report_options *options,
                            const char *default_format, struct destinations *earlier,
                            struct report **result)
{
    struct report *report = memory_allocate(1, sizeof(*report));
    report->selected.accept = accept_selected;
    report->witness.accept = accept_witnessed;
    report->gauges.accept = accept_gauge;
    wait_tally_init(&report->waits, profile);
    report->profile = profile;
    report->options = options;
    report->default_format = default_format;
    report->shape = options->shape;
    report->shape.threads = options->threads;
    report->names = names_create(profile, &options->naming);
    call_tally_init(&report->calls, profile, report->names);

    struct error *error = report_options_style(options, &report->style);
    if (!error)
        error = shaper_init(&report->shaper, profile, &report->shape, report->names);
    if (!error)
        error = open_destinations(report, profile, earlier);
    if (!error && !earlier && !options->is_repeated)
        error = relevance_check(options, &report->destinations);
    if (!error)
        error = connect_stages(report, profile);
    if (error)
        report_destroy(report);
    else
        *result = report;
    return error;
}

struct error *report_create(struct profile *profile, const struct report_options *options,
                            const char *default_format, struct report **result)
{
    return create(profile, options, default_format, NULL, result);
}

bool report_can_restart(struct report *report)
{
    return report_visit_jfr(report, NULL, NULL) == report->destinations.count &&
           !selection_waits_for_the_end(report->selection);
}

struct error *report_restart(struct report **report)
{
    struct report *old = *report;
    struct error *error =
        create(old->profile, old->options, old->default_format, &old->destinations, report);
    if (error)
        return error;
    report_destroy(old);
    return report_flush(*report);
}

struct event_sink *report_sink(struct report *report)
{
    return selection_sink(report->selection);
}

bool report_shows_lines(const struct report *report)
{
    for (size_t i = 0; i < report->destinations.count; i++) {
        if (!report->destinations.items[i].writer->needs_only_names)
            return true;
    }
    /* --grain rounds each row, and the same stack on two lines is two rows. */
    return names_show_lines(&report->options->naming) || report->options->style.grain > 1;
}

size_t report_visit_jfr(struct report *report, void (*action)(struct jfr_writer *, void *),
                        void *argument)
{
    size_t count = 0;
    for (size_t i = 0; i < report->destinations.count; i++) {
        const struct destination *destination = &report->destinations.items[i];
        if (destination->writer->stream != &JFR_STREAM)
            continue;
        count++;
        if (action)
            action(destination->stream, argument);
    }
    return count;
}

void report_begin_input(struct report *report)
{
    selection_begin_input(report->selection);
}

struct error *report_flush(struct report *report)
{
    struct error *error = NULL;
    for (size_t i = 0; i < report->destinations.count; i++) {
        const struct destination *destination = &report->destinations.items[i];
        if (!destination->stream)
            continue;
        struct error *failure = destination->writer->stream->flush(destination->stream);
        if (!failure && !report->options->is_one_of_a_series)
            failure = output_publish(destination->output);
        error = error_first(error, failure);
    }
    return error;
}

static void build_view(struct report *report, struct view *view)
{
    view_build(report->selection, &report->aggregate, &report->shaper, report->shows_every_event,
               view);
    if (report->options->style.grain > 1)
        grain_coarsen(view->events, (double)report->options->style.grain);
    view->style = report->style;
    wait_summary_release(&report->summary);
    report->summary = wait_summary_build(&report->waits, report->names);
    view->waits = &report->summary;
    bool orders_by_name = view->style.sort && strcmp(view->style.sort, "name") == 0;
    call_tables_release(&report->call_tables);
    report->call_tables = call_tables_build(&report->calls, orders_by_name);
    view->calls = &report->call_tables;
}

static void separate_from_last_refresh(struct report *report)
{
    struct output *output = report->destinations.items[0].output;
    if (output_is_terminal(output))
        output_string(output, CLEAR_SCREEN);
    else if (report->has_refreshed)
        output_string(output, "\n");
    report->has_refreshed = true;
}

struct error *report_refresh(struct report *report)
{
    const struct destination *destination = &report->destinations.items[0];
    struct view view;
    build_view(report, &view);
    separate_from_last_refresh(report);
    struct error *error = destination->writer->write(&view, destination->output);
    view_release(&view);
    return error ? error : output_flush(destination->output);
}

static bool has_a_thread(const struct view_event *event)
{
    for (size_t i = 0; i < event->row_count; i++) {
        if (event->rows[i].thread)
            return true;
    }
    return false;
}

/* What the outputs cannot say themselves. */
static void explain(const struct report *report, const struct view *view)
{
    AUTO_BUFFER text = {0};
    if (selection_explain_emptiness(report->selection, &text)) {
        message_warning("%s", buffer_text(&text).data);
        return;
    }
    if (!report->has_views)
        return;
    const struct view_event *event = &view->events[0];
    if (event->row_count == 0)
        message_warning("no function in the profile matches --callers '%s'", report->shape.callers);
    else if (report->shape.threads && !has_a_thread(event))
        message_warning("--threads has no effect, since the input does not name its threads");
    const struct selection_options *chosen = &report->options->selection;
    if (chosen->leak && chosen->events.count == 0 && event->family == FAMILY_NATIVEMEM &&
        census_choose(view->census, "live").leader)
        message_note("these are native leaks; --leak --live shows those of the Java heap");
    const event_type_id shown[] = {event->type, 0};
    if (!report->shows_every_event && !selection_names_an_event(report->selection) &&
        census_describe(view->census, shown, EVENT_LIST_WIDTH, &text) > 0)
        message_note("showing %s; other events, for -e: %s",
                     profile_text(view->profile, event->name).data, buffer_text(&text).data);
}

struct error *report_finish(struct report *report)
{
    struct error *error = selection_finish(report->selection);
    if (error)
        return error;
    struct view view = {0};
    if (report->has_views)
        build_view(report, &view);
    if (report->has_refreshed)
        separate_from_last_refresh(report);
    for (size_t i = 0; i < report->destinations.count; i++)
        error = error_first(error, destination_finish(&report->destinations.items[i], &view));
    if (!error && !report->options->is_one_of_a_series)
        explain(report, &view);
    view_release(&view);
    return error;
}

void report_destroy(struct report *report)
{
    if (!report)
        return;
    destinations_release(&report->destinations);
    shaper_release(&report->shaper);
    aggregate_release(&report->aggregate);
    aggregate_release(&report->of_holders);
    wait_summary_release(&report->summary);
    wait_tally_release(&report->waits);
    call_tables_release(&report->call_tables);
    call_tally_release(&report->calls);
    selection_destroy(report->selection);
    names_destroy(report->names);
    free(report);
}
