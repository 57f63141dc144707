#include "agent/agent.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "agent/actions.h"
#include "agent/api/spans.h"
#include "agent/clocks/vdso.h"
#include "agent/lanes.h"
#include "agent/memory/native_memory.h"
#include "agent/taps.h"
#include "agent/threads.h"
#include "agent/trace/trace.h"
#include "agent/waits/table.h"
#include "agent/waits/watcher.h"
#include "sys/system_call.h"

#define PAUSE_NS 100000

struct agent agent;

static _Atomic int users;
static _Atomic bool is_taking_down;

bool agent_try_enter(void)
{
    users++;
    if (!is_taking_down)
        return true;
    users--;
    return false;
}

void agent_pause(void)
{
    system_call(SYS_nanosleep, (long)&(struct timespec){.tv_nsec = PAUSE_NS}, 0, 0, 0);
}

void agent_enter(void)
{
    while (!agent_try_enter())
        agent_pause();
}

void agent_exit(void)
{
    users--;
}

bool agent_is_in_own_process(void)
{
    return agent.pid != 0 && agent.pid == system_process_id();
}

bool agent_is_recording(void)
{
    return agent.shared && !agent.has_stopped && agent.shared->state != WIRE_ENDED;
}

bool agent_records(unsigned subjects)
{
    return agent.settings.subjects & subjects;
}

void agent_count_drops(uint32_t count)
{
    atomic_fetch_add_explicit(&agent.shared->dropped_samples, count, memory_order_relaxed);
}

void agent_stop_if_collector_is_gone(void)
{
    int collector = agent.shared->collector_pid;
    if (collector > 0 && system_call(SYS_kill, collector, 0, 0, 0) == -ESRCH)
        agent.has_stopped = true;
}

void agent_note(enum wire_note note)
{
    if (agent.shared)
        atomic_fetch_or(&agent.shared->notes, wire_note_bit(note));
}

/* A recording that is being taken down has no more use for it. */
void agent_enter_and_note(enum wire_note note)
{
    if (!agent_try_enter())
        return;
    agent_note(note);
    agent_exit();
}

void agent_retire(enum wire_note reason)
{
    watcher_stop();
    agent_enter();
    taps_stop();
    agent_note(reason);
    agent.has_stopped = true;
    threads_visit_clocks(clock_silence);
    clock_stop_shared();
    agent.pid = 0;
    agent_exit();

    /* A program that this one runs must not try to join either. */
    char *value = getenv(WIRE_INVITATION_VARIABLE);
    if (value)
        value[0] = '\0';
}

/*
 * Our own threads block the signal. When the process's timer runs out on one of them, the kernel
 * signals another thread, even one that is in a system call.
 */
static void keep_timer_from_own_threads(enum wire_arrival arrival)
{
    bool has_threads = arrival == WIRE_AFTER_ATTACH ||
                       agent.settings.subjects & (WIRE_WAITS | WIRE_TRACE | WIRE_PROBES);
    if (has_threads && agent.settings.clock == WIRE_CLOCK_PROCESS_TIMER)
        agent.settings.clock = WIRE_CLOCK_THREAD_TIMER;
}

bool agent_join(enum wire_arrival arrival)
{
    if (arrival != WIRE_AFTER_FORK)
        vdso_avoid_if_forbidden();
    struct wire_header *shared = wire_join(&agent.invitation, arrival);
    if (!shared)
        return false;
    agent.settings = shared->settings;
    keep_timer_from_own_threads(arrival);
    bool has_its_signal = actions_choose_signal();
    tallies_join(shared);
    trace_begin();
    agent.has_stopped = false;
    agent.shared = shared;
    spans_reset();
    if (!has_its_signal)
        agent_note(WIRE_NOTE_OTHER_SIGNAL);
    return true;
}

/* One look at zero is enough: later threads raise the count only to be turned away. */
static bool await_users(void)
{
    for (int pauses = 0; pauses < AGENT_PAUSES_OF_PATIENCE; pauses++) {
        if (users == 0)
            return true;
        agent_pause();
    }
    return false;
}

void agent_leave_recording(void (*undo)(void))
{
    struct wire_header *shared = agent.shared;
    agent.has_stopped = true;
    watcher_stop();
    taps_stop();
    is_taking_down = true;
    bool is_unused = await_users();
    threads_visit_clocks(is_unused ? clock_stop : clock_silence);
    clock_stop_shared();
    if (is_unused) {
        agent.shared = NULL;
        lanes_unmap();
    }
    tallies_leave();
    is_taking_down = false;
    if (undo && is_unused)
        undo();

    if (shared)
        shared->has_left = true;
    if (shared && is_unused)
        system_unmap(shared, wire_shared_size(agent.settings.ring_size));
}

/* Lanes, rings and timers are not inherited, so the child is a new process to the collector. */
static void start_in_child(void)
{
    if (agent.pid == 0)
        return;
    int saved_errno = errno;
    bool follows = agent_is_preloaded() && agent.invitation.address[0] && !agent.has_stopped;
    agent.pid = system_process_id();
    agent.shared = NULL;
    users = 0;
    is_taking_down = false;
    agent.has_keeper = false;
    lanes_forget();
    tallies_leave();
    watcher_forget_after_fork();
    waits_table_clear();
    native_memory_forget_after_fork();
    struct thread *thread = threads_keep_only_current();
    if (thread && follows && agent_join(WIRE_AFTER_FORK)) {
        taps_start(true);
        clock_start(&thread->clock, 0, true);
    }
    errno = saved_errno;
}

bool agent_settle_in(void)
{
    static bool has_settled;
    if (has_settled && agent.pid == 0)
        return false;
    if (!has_settled && (!threads_init() || pthread_atfork(NULL, NULL, start_in_child) != 0))
        return false;
    has_settled = true;
    agent.pid = system_process_id();
    actions_take_over();
    return true;
}
