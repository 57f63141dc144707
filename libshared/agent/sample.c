#include "agent/sample.h"

#include <sched.h>

#include "agent/actions.h"
#include "agent/agent.h"
#include "agent/caller.h"
#include "agent/clocks/other_clock.h"
#include "agent/clocks/stopwatch.h"
#include "agent/events.h"
#include "agent/prefetch.h"
#include "agent/taps.h"
#include "agent/waits/holders.h"
#include "sys/context.h"
#include "sys/system_call.h"

#define WALKS_BETWEEN_CHECKS 64
/* Nudges take at most one part in this many of a thread's time. */
#define NUDGE_COST_SHARE 3

struct interruption {
    ucontext_t *context;
    enum clock_signal signal;
    struct thread *thread; /* NULL for one that we did not see start */
    const siginfo_t *info;
    int64_t invited_ns; /* with CLOCK_SIGNAL_INVITATION */
};

/* The samples are spread over the kernel stacks that were recorded under this user stack. */
static void send_samples(struct lane *lane, struct thread *thread, uint32_t count)
{
    struct wire_sample sample = {.time_ns = vdso_time_ns(CLOCK_REALTIME), .tid = thread->tid};
    if (agent.settings.features & WIRE_FEATURE_CPU || agent.settings.only_cpu_plus_one)
        sample.cpu_plus_one = sched_getcpu() + 1;
    size_t capacity = agent.settings.native_stacks == WIRE_NATIVE_NONE ? 0 : WIRE_MAX_KERNEL_DEPTH;
    size_t stacks = perf_clock_count_stacks(&thread->clock.perf);
    if (stacks == 0)
        stacks = 1;

    for (size_t i = 0; i < stacks; i++) {
        size_t depth = perf_clock_take_stack(&thread->clock.perf, lane->kernel_addresses, capacity);
        sample.count = count * (i + 1) / stacks - count * i / stacks;
        if (sample.count > 0 &&
            !wire_send_sample(&lane->writer, sample, lane->kernel_addresses, depth))
            agent_count_drops(sample.count);
    }
}

/* Returns the CPU time that the handler has taken. */
static int64_t take_samples(const struct interruption *interruption, uint32_t count,
                            struct stopwatch stopwatch)
{
    struct lane *lane = lanes_acquire();
    if (!lane) {
        agent_count_drops(count);
        agent_stop_if_collector_is_gone();
        return 0;
    }

    struct thread stranger;
    struct thread *thread = interruption->thread;
    if (!thread) {
        stranger = (struct thread){.tid = system_thread_id()};
        thread = &stranger;
    }
    lane->features = agent.settings.features;
    caller_walk(lane, thread, context_registers(interruption->context));
    lane->features = 0;
    send_samples(lane, thread, count);

    struct wire_lane *totals = lane->writer.lane;
    if (++totals->walks % WALKS_BETWEEN_CHECKS == 0)
        agent_stop_if_collector_is_gone();
    int64_t cost = stopwatch_read(stopwatch);
    totals->handler_ns += cost;
    lanes_release(lane);
    return cost;
}

/* The samples that fall between two readings of a CPU time that no clock was watching. */
static uint32_t count_between(int64_t start_ns, int64_t end_ns)
{
    struct ledger ledger =
        ledger_start(agent.settings.interval_ns, start_ns, system_time_ns(CLOCK_MONOTONIC));
    bool is_wanted = agent_records(WIRE_CPU) && agent.shared->state == WIRE_SAMPLING;
    return is_wanted ? ledger_take(&ledger, end_ns) : 0;
}

/* An invitation comes at a tick, or after a system call of any length. That time is owed here. */
static void accept_invitation(const struct interruption *interruption)
{
    uint32_t count = count_between(interruption->invited_ns, clock_thread_time());
    if (count > 0)
        take_samples(interruption, count, stopwatch_start(0));
    clock_start(&interruption->thread->clock, clock_thread_time(), false);
}

static void answer_nudge(struct thread *thread, const ucontext_t *context)
{
    struct stopwatch stopwatch = stopwatch_start(0);
    struct lane *lane = agent_is_recording() ? lanes_acquire() : NULL;
    if (lane) {
        caller_walk(lane, thread, context_registers(context));
        struct wire_event event = {.time_ns = vdso_time_ns(CLOCK_REALTIME),
                                   .tid = thread->tid,
                                   .kind = WIRE_EVENT_RUNNING_STACK};
        if (agent_records(WIRE_WALL))
            wire_send_event(&lane->writer, event, NO_NAME, true);
        waits_holders_answer(thread, lane);

        int64_t cost = stopwatch_read(stopwatch);
        lane->writer.lane->walks++;
        lane->writer.lane->handler_ns += cost;
        thread->next_nudge_cpu_ns = stopwatch.cpu_ns + NUDGE_COST_SHARE * cost;
        lanes_release(lane);
    }
    thread->is_nudged = false;
}

static void handle(void *argument)
{
    struct interruption *interruption = argument;
    taps_answer(interruption->thread, interruption->info, interruption->context);
    if (interruption->thread && interruption->signal == CLOCK_SIGNAL_NUDGE)
        interruption->thread->nudge_is_coming = false;
    /* Signals that are pending together arrive as one, so any of ours may stand for a nudge. */
    if (interruption->thread && interruption->thread->is_nudged)
        answer_nudge(interruption->thread, interruption->context);
    if (interruption->signal == CLOCK_SIGNAL_TAP && interruption->thread &&
        perf_clock_count_stacks(&interruption->thread->clock.perf) > 0)
        interruption->signal = CLOCK_SIGNAL_PERF;
    if (interruption->signal == CLOCK_SIGNAL_NUDGE || interruption->signal == CLOCK_SIGNAL_TAP)
        return;
    if (interruption->signal == CLOCK_SIGNAL_INVITATION) {
        accept_invitation(interruption);
        return;
    }
    struct thread_clock *clock =
        clock_acquire(interruption->thread ? &interruption->thread->clock : NULL);
    if (!clock)
        return;
    if (!agent_is_recording()) {
        clock_stop(clock);
        return;
    }

    struct stopwatch stopwatch = stopwatch_start(clock_known_time(clock, interruption->signal));
    int64_t cost = 0;
    uint32_t count =
        clock_count(clock, interruption->signal, context_is_at_system_call(interruption->context),
                    stopwatch.cpu_ns);
    count = wire_slowdown_weigh(&agent.shared->slowdown, count);
    if (count > 0 && agent.shared->state == WIRE_SAMPLING)
        cost = take_samples(interruption, count, stopwatch);
    perf_clock_discard_stacks(&clock->perf);
    clock_release(clock, interruption->signal, stopwatch.cpu_ns + cost, cost);
}

/* A fault would start again at the top of the program's signal stack, over this signal's frame. */
static void handle_off_signal_stack(void *interruption)
{
    system_call(SYS_sigaltstack, (long)&(stack_t){.ss_flags = SS_DISABLE}, 0, 0, 0);
    handle(interruption);
}

static void handle_on_our_stack(struct interruption *interruption)
{
    /* The program's own signal stack may be tiny. Returning from the signal reinstates it. */
    stack_t ours = interruption->thread ? threads_signal_stack(interruption->thread) : (stack_t){0};
    bool is_on_ours = (uintptr_t)interruption - (uintptr_t)ours.ss_sp < ours.ss_size;
    if (interruption->thread && !is_on_ours)
        context_call_on_stack((char *)ours.ss_sp + ours.ss_size, handle_off_signal_stack,
                              interruption);
    else
        handle(interruption);
}

/* Returns whether the thread is in need of a clock. */
static bool receive_invitation(struct interruption *interruption, const siginfo_t *info)
{
    if (!agent_is_recording())
        return false;
    interruption->invited_ns = clock_time_of_invitation(info);
    if (!interruption->thread)
        interruption->thread = threads_adopt(interruption->context);
    const struct thread *thread = interruption->thread;
    return thread && !thread->clock.is_running && !thread->holds_sample_signal;
}

bool sample_handle_signal(const siginfo_t *info, ucontext_t *context)
{
    struct interruption interruption = {context, clock_identify(info), threads_current(), info, 0};
    prefetch_for_signal(interruption.thread);
    if (taps_sent_signal(info))
        interruption.signal = CLOCK_SIGNAL_TAP;
    if (interruption.signal == CLOCK_SIGNAL_FOREIGN)
        return false;
    /*
     * When a thread faults, the kernel first delivers a perf event's signal that is pending, even
     * a blocked one. The fault is waiting behind us, and must be handled where it happened.
     */
    if (sigismember(&context->uc_sigmask, SAMPLE_SIGNAL))
        return true;

    if (!agent_try_enter())
        return true;
    /* Only a keeper releases a thread that is adopted as it ends. */
    if (interruption.signal == CLOCK_SIGNAL_TAP && !interruption.thread && agent.has_keeper &&
        agent_is_recording())
        interruption.thread = threads_adopt(context);
    if (interruption.signal != CLOCK_SIGNAL_INVITATION || receive_invitation(&interruption, info))
        handle_on_our_stack(&interruption);
    agent_exit();
    return true;
}

void sample_process_start(struct thread *thread, int64_t cpu_ns)
{
    uint32_t count = count_between(0, cpu_ns);
    if (count == 0)
        return;
    struct lane *lane = lanes_acquire();
    if (!lane) {
        agent_count_drops(count);
        return;
    }
    wire_mark_root(&lane->writer, WIRE_MARKER_PROCESS_START);
    caller_define_as_known(lane, thread);
    send_samples(lane, thread, count);
    lanes_release(lane);
}
