/* prof-report: reads profiles, selects from them, and writes a view or another format. */

#include <signal.h>

#include "follow.h"
#include "formats/readers.h"
#include "report/inputs.h"
#include "report/report.h"

#define AT(member) offsetof(struct settings, member)

struct settings {
    struct report_options report;
    struct string_list inputs;
    const char *symbol_path;
    bool is_strict;
};

static const struct option_spec INPUT_OPTIONS[] = {
    INPUTS_FILE_OPTION(AT(inputs)),
    INPUTS_SYMBOLS_OPTION(AT(symbol_path)),
    {"follow", 0, OPTION_FLAG, AT(report.is_live),
     .summary = "show the report live while a recording or a pipe grows",
     .details = "It is redrawn at most once a second, until the input ends or Ctrl-C."},
    {"strict", 0, OPTION_FLAG, AT(is_strict),
     .summary = "fail if any part of the input is damaged"},
    {0},
};

static const struct option_group GROUPS[] = {
    {"Output", REPORT_OUTPUT_OPTIONS, AT(report)},
    {"Input", INPUT_OPTIONS, 0},
    {"Selection", REPORT_SELECTION_OPTIONS, AT(report)},
    {"Stacks and graphs", REPORT_VIEW_OPTIONS, AT(report)},
    {"Names", REPORT_NAMING_OPTIONS, AT(report)},
    {"Tables and trees", REPORT_TABLE_OPTIONS, AT(report)},
    {"The format asprof", REPORT_ASPROF_OPTIONS, AT(report)},
    {0},
};

static const struct tool_spec TOOL = {
    .name = "prof-report",
    .usage = "[OPTION...] [FILE...]",
    .summary = "Show or convert profiles: JFR, perf, pprof or collapsed stacks. Files merge.",
    .examples = "  prof-report app.jfr\n"
                "  prof-report -e alloc -o alloc.html app.jfr\n"
                "  prof-report -f collapsed app.jfr | grep Json | prof-report -o json.html\n"
                "  perf record -g -o - ./app | prof-report --callers malloc\n",
    .groups = GROUPS,
    .failure_status = 2,
};

static struct error *check_inputs(struct settings *settings)
{
    if (settings->inputs.count > 1 && settings->report.is_live)
        return error_create("--follow takes one input");
    struct error *error = inputs_check_symbols(settings->symbol_path);
    return error ? error : inputs_add_default(&settings->inputs);
}

static struct error *read_input(const struct settings *settings, const char *path,
                                struct profile *profile, struct report *report)
{
    struct read_request request = {
        .profile = profile,
        .wants_perf_names = report_options_ask_for_stdio(&settings->report),
        .sink = report_sink(report),
        .symbol_path = settings->symbol_path,
        .shows_ids = report_visit_jfr(report, NULL, NULL) > 0,
        .may_drop_lines = !report_shows_lines(report),
    };
    struct error *error = input_open(path, &request.input);
    if (error)
        return error;
    report_begin_input(report);
    error = settings->report.is_live ? follow_read(&request, report) : readers_read(&request);
    input_close(request.input);
    return error ? error : inputs_check_damage(settings->is_strict);
}

int main(int argument_count, char **arguments)
{
    (void)argument_count;
    struct settings settings = {0};
    options_parse(&TOOL, arguments, &settings, &settings.inputs);

    /* Even if the parent ignores it, so that `| head` ends us quietly. */
    signal(SIGPIPE, SIG_DFL);

    struct profile *profile = profile_create();
    struct report *report = NULL;
    struct error *error = check_inputs(&settings);
    if (!error)
        error = report_create(profile, &settings.report, "text", &report);
    for (size_t i = 0; i < settings.inputs.count && !error; i++)
        error = read_input(&settings, settings.inputs.items[i], profile, report);
    if (!error)
        error = report_finish(report);

    report_destroy(report);
    profile_destroy(profile);
    report_options_release(&settings.report);
    string_list_release(&settings.inputs);
    return options_conclude(&TOOL, error);
}
