#include "agent/agent.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "agent/actions.h"
#include "agent/lanes.h"
#include "agent/modules.h"
#include "agent/next.h"
#include "agent/sample.h"
#include "agent/threads.h"
#include "sys/system_call.h"
#include "wire/handshake.h"

struct agent agent;

static struct wire_invitation invitation;

bool agent_is_in_own_process(void)
{
    return agent.pid != 0 && agent.pid == system_process_id();
}

bool agent_is_recording(void)
{
    return agent.shared && !agent.has_stopped && agent.shared->state != WIRE_ENDED;
}

void agent_note(enum wire_note note)
{
    atomic_fetch_or(&agent.shared->notes, note);
}

void agent_retire(enum wire_note reason)
{
    if (agent.shared)
        agent_note(reason);
    agent.has_stopped = true;
    threads_silence_all();
    clock_stop_shared();
    agent.pid = 0;
    /* A program that this one runs must not try to join either. */
    char *value = getenv(WIRE_INVITATION_VARIABLE);
    if (value)
        value[0] = '\0';
}

static bool join(enum wire_arrival arrival)
{
    agent.shared = wire_join(&invitation, arrival);
    if (agent.shared)
        agent.settings = agent.shared->settings;
    return agent.shared != NULL;
}

/* Lanes, rings and timers are not inherited, so the child is a new process to the collector. */
static void start_in_child(void)
{
    if (agent.pid == 0)
        return;
    int saved_errno = errno;
    agent.pid = system_process_id();
    agent.shared = NULL;
    lanes_forget();
    struct thread *thread = threads_keep_only_current();
    if (thread && !agent.has_stopped && join(WIRE_AFTER_FORK))
        clock_start(&thread->clock, 0, true);
    errno = saved_errno;
}

static bool read_invitation(void)
{
    const char *value = getenv(WIRE_INVITATION_VARIABLE);
    if (!value || strlen(value) != sizeof(invitation))
        return false;
    memcpy(&invitation, value, sizeof(invitation));
    return true;
}

static void start(void)
{
    next_resolve();
    if (!read_invitation() || !join(WIRE_AFTER_EXEC))
        return;
    /* Go's runtime owns every signal, and installs its handlers where we cannot see. */
    if (modules_program_is_go()) {
        agent_note(WIRE_NOTE_GO_PROGRAM);
        return;
    }
    if (!threads_init() || pthread_atfork(NULL, NULL, start_in_child) != 0)
        return;

    agent.pid = system_process_id();
    actions_take_over();
    struct thread *thread = threads_reserve();
    if (!thread)
        return;
    threads_enter(thread);
    int64_t now = clock_thread_time();
    sample_process_start(thread, now - agent.shared->exec_cpu_ns);
    clock_start(&thread->clock, now, true);
}

__attribute__((constructor)) void agent_ensure_started(void)
{
    /* No thread can be created before this has run, since that too comes through a hook. */
    static bool has_started;
    if (has_started)
        return;
    has_started = true;

    int saved_errno = errno;
    start();
    errno = saved_errno;
}

/* AddressSanitizer refuses to run behind a preloaded library unless it is told not to mind. */
INTERPOSED const char *__asan_default_options(void);
INTERPOSED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
