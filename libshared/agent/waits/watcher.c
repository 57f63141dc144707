#include "agent/waits/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "agent/agent.h"
#include "agent/java/locks_unseen.h"
#include "agent/java/pauses_safepoints.h"
#include "agent/waits/descriptors.h"
#include "agent/waits/rounds.h"
#include "agent/waits/watch.h"
#include "sys/clock.h"
#include "sys/scheduling.h"
#include "sys/signals.h"
#include "sys/system_call.h"

/* The collector hears from us this often, whatever the interval. */
#define LONGEST_SLEEP_NS 100000000
#define STATUS_SIZE 4096

static struct {
    _Atomic bool exists;
    _Atomic bool must_end;
    _Atomic uint32_t wakings; /* a futex */
    _Atomic int tid;
    pthread_t handle;
    struct watched_list threads;
    struct ledger rounds; /* in monotonic time */
    struct waits_watch locks;
} watcher;

/* Filters are only ever added, so a descendant with as many as the collector has the same ones. */
static bool has_only_harmless_filters(void)
{
    static const char LABEL[] = "\nSeccomp_filters:";
    if (system_call(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0) == 0)
        return true;
    if (agent.has_keeper || agent.settings.harmless_filter_count == 0)
        return false;
    int file = (int)system_call(SYS_openat, AT_FDCWD, (long)"/proc/thread-self/status",
                                O_RDONLY | O_CLOEXEC, 0);
    if (file < 0)
        return false;
    char status[STATUS_SIZE];
    watched_read_again(file, status, sizeof(status));
    system_close(file);
    const char *line = strstr(status, LABEL);
    return line && strtol(line + strlen(LABEL), NULL, 10) == agent.settings.harmless_filter_count;
}

/* A watcher that had to wait for a CPU would see threads mostly as they fall asleep. */
static void ask_for_prompt_turns(void)
{
    system_call(SYS_prctl, PR_SET_TIMERSLACK, 1, 0, 0);
    if (has_only_harmless_filters())
        scheduling_ask_for_short_turns();
}

static void sleep_until(int64_t time_ns, uint32_t wakings)
{
    struct timespec time = {time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND};
    system_call6(SYS_futex, (long)&watcher.wakings, FUTEX_WAIT_BITSET_PRIVATE, wakings, (long)&time,
                 0, FUTEX_BITSET_MATCH_ANY);
}

/* Does what is due at `now_ns`, and returns when there is more. */
static int64_t work(int64_t now_ns)
{
    int64_t next_ns = now_ns + LONGEST_SLEEP_NS;
    uint32_t samples = 0;
    if (agent_records(WIRE_THREAD_STATES)) {
        samples = ledger_take(&watcher.rounds, now_ns);
        next_ns = watcher.rounds.due < next_ns ? watcher.rounds.due : next_ns;
    }
    int64_t review_ns = java_locks_review_unseen(now_ns);
    next_ns = review_ns < next_ns ? review_ns : next_ns;
    if (safepoints_watch() && now_ns + SAFEPOINTS_LIVELY_POLL_NS < next_ns)
        next_ns = now_ns + SAFEPOINTS_LIVELY_POLL_NS;
    if (agent.shared->state != WIRE_SAMPLING)
        return next_ns;
    if (agent_records(WIRE_LOCKS)) {
        int64_t due_ns = waits_watch_work(&watcher.locks, now_ns);
        next_ns = due_ns < next_ns ? due_ns : next_ns;
    }
    rounds_make(&watcher.threads, samples);
    return next_ns;
}

/* Faults are let in only meanwhile, since a signal that is sent to the process is not for us. */
static int64_t work_safely(int64_t now_ns)
{
    signals_change_mask(SIG_UNBLOCK, FAULT_SIGNALS);
    int64_t next_ns = work(now_ns);
    signals_change_mask(SIG_BLOCK, FAULT_SIGNALS);
    return next_ns;
}

/* Returns when to go on, or 0 if the recording is over. */
static int64_t take_turn(void)
{
    if (!agent_try_enter())
        return 0;
    int64_t next_ns = 0;
    if (agent_is_recording()) {
        int64_t start_ns = system_time_ns(CLOCK_MONOTONIC);
        int64_t start_cpu_ns = system_time_ns(CLOCK_THREAD_CPUTIME_ID);
        next_ns = work_safely(start_ns);

        /* However many the threads and short the interval, we take half of a CPU at most. */
        int64_t cost_ns = system_time_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
        next_ns = next_ns > start_ns + 2 * cost_ns ? next_ns : start_ns + 2 * cost_ns;
        agent.shared->watcher_ns += cost_ns;
        agent_stop_if_collector_is_gone();
    }
    agent_exit();
    return next_ns;
}

static void *watch(void *unused)
{
    watcher.tid = system_thread_id();
    system_call(SYS_prctl, PR_SET_NAME, (long)"prof watcher", 0, 0);
    descriptors_unshare();
    ask_for_prompt_turns();
    for (;;) {
        uint32_t wakings = watcher.wakings;
        int64_t next_ns = watcher.must_end ? 0 : take_turn();
        if (!next_ns)
            break;
        sleep_until(next_ns, wakings);
    }

    waits_watch_pause(&watcher.locks);
    watched_let_all_go(&watcher.threads);
    return unused;
}

void watcher_start(void)
{
    if (watcher.exists || !agent_is_in_own_process() || !agent_is_recording() ||
        !agent_records(WIRE_WAITS))
        return;
    int saved_errno = errno;
    int64_t now_ns = system_time_ns(CLOCK_MONOTONIC);
    if (!watcher.rounds.interval)
        watcher.rounds = ledger_start(agent.settings.wall_interval_ns, now_ns, mix_word(0, now_ns));
    watcher.must_end = false;
    watcher.exists = threads_create_own(&watcher.handle, watch, NULL);
    if (!watcher.exists)
        agent_note(WIRE_NOTE_NO_WATCHER);
    errno = saved_errno;
}

void watcher_wake(void)
{
    watcher.wakings++;
    system_call(SYS_futex, (long)&watcher.wakings, FUTEX_WAKE_PRIVATE, 1, 0);
}

bool watcher_suspend(void)
{
    if (!agent_is_in_own_process() || !atomic_exchange(&watcher.exists, false))
        return false;
    int saved_errno = errno, cancellation;
    watcher.must_end = true;
    watcher_wake();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_join(watcher.handle, NULL);
    pthread_setcancelstate(cancellation, NULL);

    for (int pauses = 0; pauses < AGENT_PAUSES_OF_PATIENCE &&
                         system_call(SYS_tgkill, agent.pid, watcher.tid, 0, 0) == 0;
         pauses++)
        agent_pause();
    errno = saved_errno;
    return true;
}

void watcher_stop(void)
{
    if (!watcher_suspend())
        return;
    watched_release(&watcher.threads);
    waits_watch_release(&watcher.locks);
    safepoints_forget();
    watcher.rounds = (struct ledger){0};
}

void watcher_forget_after_fork(void)
{
    safepoints_forget_after_fork();
    watcher.exists = false;
    watcher.threads = (struct watched_list){0};
    watcher.locks = (struct waits_watch){0};
    watcher.rounds = (struct ledger){0};
}
