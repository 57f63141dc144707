/* prof-heat: shows a recording over time, and finds its stalls. */

#include <signal.h>

#include "formats/readers.h"
#include "report/heat.h"
#include "report/inputs.h"

#define AT(member) offsetof(struct settings, member)

struct settings {
    struct heat_options heat;
    const char *symbol_path;
    bool is_strict;
};

static const char *format_names(void)
{
    return writer_names(HEAT_WRITERS);
}

static const struct option_spec VIEW_OPTIONS[] = {
    {"stalls", 0, OPTION_FLAG, AT(heat.stalls),
     .summary = "find the freezes, pauses and bursts, with their causes",
     .details = "It draws on every event of the recording, whatever -e says.", .is_common = true},
    {"timeline", 0, OPTION_FLAG, AT(heat.timeline), .summary = "show each thread's state over time",
     .is_common = true},
    {"utc", 0, OPTION_FLAG, AT(heat.is_utc), .summary = "give times of day in UTC",
     .is_common = true},
    {0},
};

static const struct option_spec OUTPUT_OPTIONS[] = {
    {"output", 'o', OPTION_LIST, AT(heat.report.outputs), "FILE",
     "write here; the extension picks the format",
     .details = "May be repeated. A run that fails leaves an existing file as it was.",
     .is_common = true},
    {"format", 'f', OPTION_TEXT, AT(heat.report.format), "FORMAT", "write text, html or json",
     .list_choices = format_names, .is_common = true},
    {"top", 0, OPTION_TEXT, AT(heat.report.style.top), "N",
     "show N causes, threads or functions; 0 shows all", .is_common = true},
    {0},
};

static const struct option_spec INPUT_OPTIONS[] = {
    INPUTS_FILE_OPTION(AT(heat.inputs)),
    INPUTS_SYMBOLS_OPTION(AT(symbol_path)),
    {"strict", 0, OPTION_FLAG, AT(is_strict), .summary = "fail if any part of an input is damaged"},
    {0},
};

static const struct option_group GROUPS[] = {
    {"Views", VIEW_OPTIONS, 0},
    {"Output", OUTPUT_OPTIONS, 0},
    {"Input", INPUT_OPTIONS, 0},
    {"Selection", REPORT_SELECTION_OPTIONS, AT(heat.report)},
    {"Stacks and graphs", REPORT_VIEW_OPTIONS, AT(heat.report)},
    {"Names", REPORT_NAMING_OPTIONS, AT(heat.report)},
    {0},
};

static const struct tool_spec TOOL = {
    .name = "prof-heat",
    .usage = "[OPTION...] [FILE...]",
    .summary = "Show a JFR or perf recording over time, and find its stalls. Files join.",
    .examples = "  prof-heat app.jfr\n"
                "  prof-heat --stalls app.jfr\n"
                "  prof-heat -o heat.html app-*.jfr\n"
                "  prof-report --slice 20ms -f collapsed app.jfr | grep Json | prof-heat\n",
    .groups = GROUPS,
    .failure_status = 2,
};

static struct error *read_input(const struct settings *settings, const char *path,
                                struct profile *profile, struct heat_report *report)
{
    struct read_request request = {
        .profile = profile,
        .sink = heat_report_begin_input(report),
        .symbol_path = settings->symbol_path,
        .reads_time_roots = true,
        .may_drop_lines = !names_show_lines(&settings->heat.report.naming),
    };
    struct error *error = input_open(path, &request.input);
    if (error)
        return error;
    error = readers_read(&request);
    if (!error)
        error = heat_report_end_input(report, input_name(request.input));
    input_close(request.input);
    return error ? error : inputs_check_damage(settings->is_strict);
}

int main(int argument_count, char **arguments)
{
    (void)argument_count;
    struct settings settings = {0};
    struct string_list *inputs = &settings.heat.inputs;
    options_parse(&TOOL, arguments, &settings, inputs);

    /* Even if the parent ignores it, so that `| head` ends us quietly. */
    signal(SIGPIPE, SIG_DFL);

    struct profile *profile = profile_create();
    struct heat_report *report = NULL;
    struct error *error = inputs_check_symbols(settings.symbol_path);
    if (!error)
        error = inputs_add_default(inputs);
    if (!error)
        error = heat_report_create(profile, &settings.heat, &report);
    for (size_t i = 0; i < inputs->count && !error; i++)
        error = read_input(&settings, inputs->items[i], profile, report);
    if (!error)
        error = heat_report_finish(report);

    heat_report_destroy(report);
    profile_destroy(profile);
    report_options_release(&settings.heat.report);
    string_list_release(inputs);
    return options_conclude(&TOOL, error);
}
