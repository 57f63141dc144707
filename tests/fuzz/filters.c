/* The mains of the filters exit and choose their own files, so these stand in for them. */
#include "tools.h"

#include <unistd.h>

#include "analyze/compare/metric.h"
#include "checks.h"
#include "cli/origins.h"
#include "command_line.h"
#include "formats/readers.h"
#include "report/diff.h"
#include "report/heat.h"
#include "report/report.h"
#include "sandbox.h"

#define AT(member) offsetof(struct filter, member)

struct filter {
    struct report_options options;
    struct heat_options heat;
    struct diff_options diff;
    struct text bytes;
    const char *path;
    struct profile *profile;
};

static const struct option_spec OWN_OPTIONS[] = {
    {"format", 'f', OPTION_TEXT, AT(options.format), "FORMAT", .summary = ""},
    {"follow", 0, OPTION_FLAG, AT(options.is_live), .summary = ""},
    {"stalls", 0, OPTION_FLAG, AT(heat.stalls), .summary = ""},
    {"timeline", 0, OPTION_FLAG, AT(heat.timeline), .summary = ""},
    {"utc", 0, OPTION_FLAG, AT(heat.is_utc), .summary = ""},
    {"fail-above", 0, OPTION_TEXT, AT(diff.fail_above), "PERCENT", .summary = ""},
    {"share", 0, OPTION_FLAG, AT(diff.by_share), .summary = ""},
    {"metric", 0, OPTION_TEXT, AT(diff.metric), "FIGURE", "", .choices = METRIC_NAMES},
    {"exact-names", 0, OPTION_FLAG, AT(diff.exact_names), .summary = ""},
    {0},
};

static const struct option_group GROUPS[] = {
    {"Own", OWN_OPTIONS, 0},
    {"Output", REPORT_OUTPUT_OPTIONS, AT(options)},
    {"Selection", REPORT_SELECTION_OPTIONS, AT(options)},
    {"Views", REPORT_VIEW_OPTIONS, AT(options)},
    {"Names", REPORT_NAMING_OPTIONS, AT(options)},
    {"Tables", REPORT_TABLE_OPTIONS, AT(options)},
    {"asprof", REPORT_ASPROF_OPTIONS, AT(options)},
    {0},
};

static struct error *read_input(const struct filter *filter, struct event_sink *sink, bool is_heat,
                                bool shows_lines)
{
    struct checked_sink checked =
        checked_sink_before(sink, filter->profile, filter->options.format);
    struct read_request request = {
        .input = filter->bytes.data ? input_from_memory("memory", filter->bytes) : NULL,
        .profile = filter->profile,
        .wants_perf_names = report_options_ask_for_stdio(&filter->options),
        .sink = &checked.sink,
        .symbol_path = "symbols",
        .reads_time_roots = is_heat,
        .may_drop_lines = !shows_lines,
    };
    struct error *error = request.input ? NULL : input_open(filter->path, &request.input);
    if (!error)
        error = readers_read(&request);
    input_close(request.input);
    return error;
}

static struct error *run_report(struct filter *filter)
{
    struct report *report = NULL;
    struct error *error = report_create(filter->profile, &filter->options, "text", &report);
    if (error)
        return error;
    report_begin_input(report);
    error = read_input(filter, report_sink(report), false, report_shows_lines(report))
                ?: report_finish(report);
    report_destroy(report);
    return error;
}

static struct error *run_heat(struct filter *filter)
{
    struct heat_report *report = NULL;
    filter->heat.report = filter->options;
    struct error *error = heat_report_create(filter->profile, &filter->heat, &report);
    if (!error)
        error = read_input(filter, heat_report_begin_input(report), true,
                           names_show_lines(&filter->options.naming));
    if (!error)
        error = heat_report_end_input(report, SANDBOX_INPUT) ?: heat_report_finish(report);
    heat_report_destroy(report);
    return error;
}

static struct error *add_run(struct filter *filter, struct diff *diff, enum side side)
{
    struct event_sink *sink;
    struct error *error = diff_begin_run(diff, &sink) ?: read_input(filter, sink, false, true);
    return error ?: diff_end_run(diff, SANDBOX_INPUT, side);
}

/* The new side is the sandbox's recording with --share, and otherwise the input again. */
static struct error *run_diff(struct filter *filter)
{
    struct diff *diff = NULL;
    filter->diff.report = filter->options;
    struct error *error = diff_create(filter->profile, &filter->diff, &diff);
    if (!error)
        error = add_run(filter, diff, SIDE_BASE);
    if (filter->diff.by_share) {
        filter->bytes.data = NULL;
        filter->path = "recording.collapsed";
    }
    if (!error)
        error = add_run(filter, diff, SIDE_NEW) ?: diff_finish(diff, &(bool){false});
    diff_destroy(diff);
    return error;
}

static void replace_outputs(struct report_options *options)
{
    for (size_t i = 0; i < options->outputs.count && !options->format; i++) {
        const struct writer *writer = writer_for_path(REPORT_WRITERS, options->outputs.items[i]);
        options->format = writer ? writer->name : NULL;
    }
    options->format = options->format ?: "text";
    string_list_release(&options->outputs);
    string_list_add(&options->outputs, SANDBOX_OUTPUT);
}

/* A shorter --slice asks for millions of rows, which would look like a hang. */
static bool asks_too_much(const struct report_options *options)
{
    const int64_t shortest_slice_ns = 100000;
    return options->shape.slice_ns > 0 && options->shape.slice_ns < shortest_slice_ns;
}

void tools_run_filter(const char **arguments, struct text profile, const char *path)
{
    struct filter filter = {.bytes = profile, .path = path};
    if (command_line_parse(GROUPS, arguments, &filter) && !asks_too_much(&filter.options)) {
        replace_outputs(&filter.options);
        filter.profile = profile_create();
        bool is_heat = strcmp(arguments[0], "prof-heat") == 0;
        bool is_diff = strcmp(arguments[0], "prof-diff") == 0;
        struct error *error = (is_heat ? run_heat : is_diff ? run_diff : run_report)(&filter);
        profile_destroy(filter.profile);

        /* The page of prof-heat is not a profile. */
        if (error)
            error_destroy(origins_explain(error));
        else if (!is_heat || strcmp(filter.options.format, "html") != 0)
            check_output(filter.options.format);
        unlink(SANDBOX_OUTPUT);
    }
    command_line_release(GROUPS, &filter);
}
