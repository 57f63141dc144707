#include "background.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/message.h"
#include "service.h"

/* Where a started recording with no -o goes if its process ends before `stop`. */
#define RESCUE_NAME "prof-%d.jfr"
#define LINGER_PERIOD_MILLISECONDS 500

/* Nobody can ask for the samples once the process is gone, so they get a file. */
static void save_uncollected(const struct service *service)
{
    AUTO_FREE char *name = memory_format(RESCUE_NAME, service->target.pid);
    int file =
        service->was_collected ? -1 : open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return;
    struct error *error = spool_copy(&service->spool, file);
    error_destroy(error);
    close(file);
}

/* Keeps the samples for `dump` and `resume`, for as long as the target lives. */
static void linger(struct service *service)
{
    const struct session *session = &service->session;
    bool is_wanted = !supervisor_was_interrupted(&service->session.supervisor) &&
                     !session->recording.images.is_parent_exiting;
    struct pollfd watched[] = {{service->control, POLLIN, 0},
                               {session->supervisor.signals, POLLIN, 0}};
    while (is_wanted && service_target_is_alive(service)) {
        poll(watched, ARRAY_LENGTH(watched), LINGER_PERIOD_MILLISECONDS);
        is_wanted = !supervisor_was_interrupted(&service->session.supervisor);
        enum control_request request;
        int caller = control_accept(&service->target, service->control, &request);
        if (caller < 0)
            continue;
        bool gives_way = request == CONTROL_HAND_OVER || request == CONTROL_DISCARD;
        if (gives_way)
            close(service->control);
        service->was_collected |= request != CONTROL_STATUS;
        service_answer(service, caller, request == CONTROL_DISCARD ? CONTROL_STATUS : request);
        is_wanted &= !gives_way;
    }
    save_uncollected(service);
}

static void let_go_of(int descriptor)
{
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nowhere, descriptor);
    close(nowhere);
}

static void run_in_background(struct service *service)
{
    message_set_verbosity(VERBOSITY_QUIET);
    let_go_of(STDIN_FILENO);
    let_go_of(STDOUT_FILENO);
    struct error *error = service_run(service);
    if (error) {
        message_error("%s", error_message(error));
        error_destroy(error);
    }
    let_go_of(STDERR_FILENO);
    if (service->spool.current >= 0)
        linger(service);
}

/* Tells the waiting parent by a byte that the recording has begun. */
static _Noreturn void become_service(struct session_options *options, const struct target *target,
                                     bool resumes, int ready)
{
    struct service *service = service_get();
    const int first_unused = STDERR_FILENO + 1;
    setsid();
    dup2(ready, first_unused);
    closefrom(first_unused + 1);

    struct error *error = service_open(service, options, target, "jfr");
    if (!error)
        error = spool_open(&service->spool, &service->session);
    if (!error)
        error = service_take_control(service, resumes);
    if (!error)
        error = service_attach(service);
    if (error) {
        message_error("%s", error_message(error));
        session_close(&service->session);
        _exit(STATUS_TROUBLE);
    }

    if (options->record.delay_ns == 0)
        recording_begin_sampling(&service->session.recording);
    let_go_of(STDERR_FILENO);
    if (write(first_unused, "", 1) == 1)
        close(first_unused);
    run_in_background(service);
    _exit(EXIT_SUCCESS);
}

int background_start(struct session_options *options, const struct target *target, bool resumes)
{
    int ready[2];
    pid_t child = pipe(ready) == 0 ? fork() : -1;
    if (child == 0)
        become_service(options, target, resumes, ready[1]);
    if (child < 0) {
        message_error("cannot start the recording's process: %s", strerror(errno));
        return STATUS_TROUBLE;
    }

    close(ready[1]);
    char byte;
    if (read(ready[0], &byte, 1) != 1) {
        waitpid(child, NULL, 0);
        return STATUS_TROUBLE;
    }
    if (options->report.outputs.count > 0)
        message_note("recording process %d until `prof-attach stop %d`", target->pid, target->pid);
    else
        message_note("recording process %d until `prof-attach stop %d`; if it ends first, "
                     "see " RESCUE_NAME,
                     target->pid, target->pid, target->pid);
    return EXIT_SUCCESS;
}

/* With a file of its own, a recording is worth having even if it cannot be controlled. */
static struct error *open_optional_parts(struct service *service, bool resumes)
{
    struct error *error = service_take_control(service, resumes);
    if (!error)
        error = spool_open(&service->spool, &service->session);
    if (!error || service->session.options->report.outputs.count == 0)
        return error;
    error_destroy(error);
    return NULL;
}

struct error *background_serve_agent(struct session_options *options, const struct target *target,
                                     bool resumes)
{
    struct service *service = service_get();
    struct recording *recording = &service->session.recording;
    struct error *error = service_open(service, options, target, "text");
    if (!error)
        error = open_optional_parts(service, resumes);
    if (!error)
        error = session_start(&service->session);
    if (error) {
        session_close(&service->session);
        return error;
    }

    recording->root_pid = recording->images.parent_pid = target->pid;
    dprintf(STDOUT_FILENO, "%s", (const char *)&recording->listener.invitation);
    run_in_background(service);
    return NULL;
}
