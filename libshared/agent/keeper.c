#include "agent/keeper.h"

#include <linux/futex.h>
#include <sys/prctl.h>

#include "agent/actions.h"
#include "agent/agent.h"
#include "agent/api/native.h"
#include "agent/clocks/roster.h"
#include "agent/hooks/imports.h"
#include "agent/java/java.h"
#include "agent/java/jvmti.h"
#include "agent/memory/native_memory.h"
#include "agent/python/python.h"
#include "agent/taps.h"
#include "agent/threads.h"
#include "agent/waits/watcher.h"
#include "wire/perf_event.h"

#define ROUND_NS 100000000
#define ROUNDS_BETWEEN_SCANS 20
/* Counted in rounds and not in time, so that a target that was frozen does not give up. */
#define SILENT_ROUNDS_TO_GIVE_UP 100
#define ROUNDS_FOR_A_HEARTBEAT 5

static _Atomic int keeper_pid; /* of the process that has a keeper; a forked child has none */
static _Atomic bool is_keeper_created;
static _Atomic bool has_invited; /* the threads that were there at the start */

static void sleep_a_round(void)
{
    system_call(SYS_nanosleep, (long)&(struct timespec){.tv_nsec = ROUND_NS}, 0, 0, 0);
}

static bool can_open_perf_event(bool includes_kernel)
{
    int descriptor =
        agent.has_strange_filter ? -1 : wire_open_perf_event(ROUND_NS, includes_kernel);
    if (descriptor >= 0)
        system_close(descriptor);
    return descriptor >= 0;
}

/* The collector chose the clock with its own rights, and ours may be fewer. */
static void settle_clock(void)
{
    uint32_t asked = agent.settings.clock;
    if (agent.settings.clock == WIRE_CLOCK_PERF && !can_open_perf_event(true))
        agent.settings.clock = WIRE_CLOCK_PERF_USER;
    if (agent.settings.clock == WIRE_CLOCK_PERF_USER && !can_open_perf_event(false))
        agent.settings.clock = WIRE_CLOCK_THREAD_TIMER;
    if (asked == WIRE_CLOCK_PERF && agent.settings.clock != asked && agent_records(WIRE_CPU))
        agent_note(WIRE_NOTE_NO_KERNEL_FRAMES);
}

static bool begin_recording(void)
{
    api_native_link_all();
    if (!agent_join(WIRE_AFTER_ATTACH))
        return false;
    /* A child has no keeper, so it does not join. */
    if (!agent.shared->waits_at_exit)
        agent.invitation = (struct wire_invitation){0};
    if (!agent_settle_in()) {
        agent_note(WIRE_NOTE_LEFT_EARLY);
        agent_leave_recording(NULL);
        return false;
    }
    settle_clock();
    java_note_limits();
    if (!agent_is_preloaded())
        imports_redirect();
    native_memory_start();
    taps_start(true);
    return true;
}

static void keep_recording(struct roster *roster)
{
    struct wire_header *shared = agent.shared;
    uint32_t heartbeat = shared->heartbeat;
    for (unsigned round = 1, silent_rounds = 0; agent_is_recording(); round++) {
        if (round % ROUNDS_BETWEEN_SCANS == 0 || roster_is_stale(roster)) {
            roster_scan(roster);
            threads_release_dead();
        }
        python_notice_running();
        uint32_t state = shared->state;
        if (state != WIRE_ENDED)
            system_call(SYS_futex, (long)&shared->state, FUTEX_WAIT, state,
                        (long)&(struct timespec){.tv_nsec = ROUND_NS});

        /* While a stopped collector's events can signal, exec needs our hooks. */
        silent_rounds = shared->heartbeat == heartbeat && !taps_are_live() ? silent_rounds + 1 : 0;
        heartbeat = shared->heartbeat;
        if (silent_rounds == SILENT_ROUNDS_TO_GIVE_UP || !actions_catch_samples()) {
            agent_note(WIRE_NOTE_LEFT_EARLY);
            break;
        }
    }
    if (roster->has_blocking_threads)
        agent_note(WIRE_NOTE_THREAD_BLOCKS_SIGNAL);
}

static void give_back_hooks(void)
{
    native_memory_stop();
    if (agent_is_preloaded())
        return;
    imports_restore();
    actions_give_back_faults();
}

static void await_flag(const _Atomic bool *flag)
{
    for (int pauses = 0; !*flag && pauses < AGENT_PAUSES_OF_PATIENCE; pauses++)
        agent_pause();
}

static void *run_keeper(void *has_begun)
{
    system_call(SYS_prctl, PR_SET_NAME, (long)"prof keeper", 0, 0);
    /* Until then our creator blocks every signal, and would be taken for a thread that does. */
    await_flag(&is_keeper_created);
    if (has_begun || begin_recording()) {
        agent.has_keeper = true;
        struct roster roster = {0};
        roster_scan(&roster);
        has_invited = true;
        if (!has_begun)
            jvmti_start();
        watcher_start();
        /* A preloaded agent's recording may have left its hooks. */
        python_stop();
        python_notice_running();
        agent.shared->is_set_up = true;
        keep_recording(&roster);
        roster_release(&roster);
        python_stop();
        jvmti_stop();
        agent_leave_recording(give_back_hooks);
    }
    keeper_pid = 0;
    return NULL;
}

static bool create_keeper(bool has_begun)
{
    pthread_t keeper;
    keeper_pid = system_process_id();
    is_keeper_created = has_invited = false;
    if (!threads_create_own(&keeper, run_keeper, (void *)has_begun)) {
        keeper_pid = 0;
        return false;
    }
    is_keeper_created = true;
    pthread_detach(keeper);
    return true;
}

static bool has_keeper(void)
{
    return keeper_pid == system_process_id();
}

bool keeper_has_live_collector(void)
{
    agent_enter();
    bool is_alive = false;
    uint32_t heartbeat = agent_is_recording() ? agent.shared->heartbeat : 0;
    for (int round = 0; round < ROUNDS_FOR_A_HEARTBEAT && agent_is_recording() && !is_alive;
         round++) {
        sleep_a_round();
        is_alive = agent.shared->heartbeat != heartbeat;
    }
    agent_exit();
    return is_alive;
}

bool keeper_make_way(void)
{
    if (keeper_has_live_collector())
        return false;
    agent.has_stopped = true;
    for (int pauses = 0; has_keeper() && pauses < AGENT_PAUSES_OF_PATIENCE; pauses++)
        agent_pause();
    if (!has_keeper() && agent.shared) {
        jvmti_stop();
        agent_leave_recording(NULL);
    }
    return !has_keeper() && !agent.shared;
}

bool keeper_start(bool has_strange_filter)
{
    agent.has_strange_filter = has_strange_filter;
    return create_keeper(false);
}

bool keeper_join_and_start(void)
{
    agent.has_strange_filter = false;
    if (!begin_recording())
        return false;
    jvmti_start();
    if (create_keeper(true)) {
        /* Our caller goes on to the work that it wants sampled. */
        await_flag(&has_invited);
        return true;
    }
    jvmti_stop();
    agent_leave_recording(give_back_hooks);
    return false;
}
