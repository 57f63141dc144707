/* prof-record: runs a command with the agent in it, and writes its profile. */

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/message.h"
#include "collect/summary.h"
#include "collect/supervise.h"
#include "report/report.h"
#include "target/launch.h"
#include "target/program.h"

#define DEFAULT_OUTPUT "prof.jfr"
#define STATUS_OWN_FAILURE 125
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

struct settings {
    struct record_options record;
    struct report_options report;
    struct string_list command;
};

static const struct option_group GROUPS[] = {
    {"Output", REPORT_OUTPUT_OPTIONS, offsetof(struct settings, report)},
    {"Sampling", RECORD_SAMPLING_OPTIONS, offsetof(struct settings, record)},
    {"When, and whom", RECORD_SCOPE_OPTIONS, offsetof(struct settings, record)},
    {"Stacks", RECORD_STACK_OPTIONS, offsetof(struct settings, record)},
    {"Graphs, for formats other than JFR", REPORT_VIEW_OPTIONS, offsetof(struct settings, report)},
    {"Names, for formats other than JFR", REPORT_NAMING_OPTIONS, offsetof(struct settings, report)},
    {0},
};

static const struct tool_spec TOOL = {
    .name = "prof-record",
    .usage = "[OPTION...] [--] COMMAND [ARG...]",
    .summary = "Run a Java or native program and record where its CPU time goes.",
    .examples = "  prof-record -o flame.html -- java -jar app.jar\n"
                "  prof-record -- make test | prof-report\n"
                "  prof-record -F 1000 -o app.jfr -- ./app input.txt\n",
    .groups = GROUPS,
    .runs_a_command = true,
    .failure_status = STATUS_OWN_FAILURE,
};

struct session {
    struct settings settings;
    struct profile *profile;
    struct report *report;
    struct supervisor supervisor;
    struct recording recording;
    struct program_verdict verdict;
    struct error *finish_error;
};

/* Such as /dev/stdout. A terminal or /dev/null can be shared with the command. */
static bool is_standard_output(const char *path)
{
    struct stat named, standard;
    if (strcmp(path, "-") == 0)
        return true;
    return stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
           !S_ISCHR(named.st_mode) && named.st_dev == standard.st_dev &&
           named.st_ino == standard.st_ino;
}

static bool uses_standard_output(const struct string_list *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        if (is_standard_output(outputs->items[i]))
            return true;
    }
    return false;
}

static void choose_default_output(struct report_options *report)
{
    bool is_jfr = !report->format || strcmp(report->format, "jfr") == 0;
    if (report->outputs.count == 0)
        string_list_add(&report->outputs, is_jfr && isatty(STDOUT_FILENO) ? DEFAULT_OUTPUT : "-");
}

static char *join(const struct string_list *list, const char *separator, const char *for_dash)
{
    AUTO_BUFFER joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        buffer_append_string(&joined, i > 0 ? separator : "");
        buffer_append_string(&joined, strcmp(list->items[i], "-") == 0 ? for_dash : list->items[i]);
    }
    return memory_format("%s", buffer_text(&joined).data);
}

static struct error *prepare(struct session *session)
{
    struct settings *settings = &session->settings;
    if (settings->command.count == 0)
        return error_create("no command to run; try prof-record -o flame.html -- COMMAND");
    struct wire_settings wire;
    struct error *error = record_options_resolve(&settings->record, &wire);
    if (error)
        return error;

    AUTO_FREE char *command_line = join(&settings->command, " ", "-");
    session->profile->facts.command_line = profile_intern_string(session->profile, command_line);
    choose_default_output(&settings->report);
    error = report_create(session->profile, &settings->report, "jfr", &session->report);
    if (!error)
        error = supervisor_init(&session->supervisor);
    return error ? error : recording_open(&session->recording, &settings->record, &wire);
}

static struct error *launch(struct session *session)
{
    AUTO_FREE char *agent = NULL;
    struct error *error = launch_find_agent(&agent);
    if (error)
        return error;

    const struct string_list *command = &session->settings.command;
    const struct wire_invitation *invitation = &session->recording.listener.invitation;
    AUTO_FREE char *variable = memory_format(WIRE_INVITATION_VARIABLE "=%.*s",
                                             (int)sizeof(*invitation), (const char *)invitation);
    AUTO_FREE char **arguments = memory_allocate(command->count + 1, sizeof(char *));
    memcpy(arguments, command->items, command->count * sizeof(char *));

    session->verdict = program_inspect(arguments[0]);
    struct launch request = {
        .arguments = arguments,
        .agent = session->verdict.forbids_preload ? NULL : agent,
        .invitation = variable,
        .gives_up_stdout = uses_standard_output(&session->settings.report.outputs),
        .signal_mask = session->supervisor.inherited_mask,
    };
    return launch_command(&request, &session->supervisor.command);
}

static struct error *flush_report(void *report)
{
    return report_flush(report);
}

static void explain_absence(const struct session *session)
{
    const char *command = session->settings.command.items[0];
    if (session->verdict.obstacle)
        message_warning("no samples of %s: it %s, so the agent cannot be loaded; `perf record -g` "
                        "can sample it for prof-report",
                        command, session->verdict.obstacle);
    else
        message_warning("no samples of %s: the agent did not start in it", command);
}

static void *finish(void *argument)
{
    struct session *session = argument;
    session->finish_error = recording_finish(&session->recording);
    if (session->finish_error)
        return NULL;
    if (!session->recording.has_root_joined)
        explain_absence(session);
    summary_warn(&session->recording);

    session->finish_error = report_finish(session->report);
    AUTO_FREE char *destination = join(&session->settings.report.outputs, ", ", "standard output");
    if (!session->finish_error)
        summary_print(&session->recording, destination);
    return NULL;
}

static void *finish_nothing(void *argument)
{
    return argument;
}

static int record(struct session *session)
{
    struct supervisor *supervisor = &session->supervisor;
    struct recording_output output = {report_sink(session->report), flush_report, session->report};
    session->finish_error =
        recording_start(&session->recording, supervisor->command, session->profile, output);
    bool is_recording = !session->finish_error;
    if (is_recording)
        supervisor_record(supervisor, &session->recording);

    if (!supervisor_conclude(supervisor, is_recording ? finish : finish_nothing, session)) {
        message_error("interrupted while the output was not accepting the profile");
        _exit(STATUS_OWN_FAILURE);
    }
    if (session->finish_error)
        return options_conclude(&TOOL, session->finish_error);
    return launch_exit_status(supervisor->wait_status);
}

static int run(struct session *session)
{
    struct error *error = prepare(session);
    if (!error)
        error = launch(session);
    if (!error)
        return record(session);

    bool did_exec_fail = session->supervisor.command != 0;
    int exec_status = error_number(error) == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    int own_status = options_conclude(&TOOL, error);
    return did_exec_fail ? exec_status : own_status;
}

int main(int argument_count, char **arguments)
{
    (void)argument_count;
    static struct session session = {.settings.record = RECORD_DEFAULTS};
    options_parse(&TOOL, arguments, &session.settings, &session.settings.command);
    session.profile = profile_create();

    int status = run(&session);
    report_destroy(session.report);
    profile_destroy(session.profile);
    return status;
}
