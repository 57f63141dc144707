#include "agent/clocks/clock.h"

#include "agent/agent.h"
#include "agent/clocks/stopwatch.h"
#include "sys/system_call.h"

/* Delivering a signal takes about half of this. */
#define SHORTEST_PERIOD_NS 40000
/* Kernel time that no system call claims within this many ticks is page faults and the like. */
#define TICKS_OF_PATIENCE 8
/* How far a perf event's signal may be from its sample, and still stand for just that one. */
#define TOLERATED_INTERVALS 2
#define PROMPT_STEPS 3
#define INSTALMENTS 16

/* The `itimer` clock, which one handler at a time may use. */
static struct thread_clock process_clock;
static atomic_flag is_process_clock_busy = ATOMIC_FLAG_INIT;
/* CPU time that is not that clock's to sample, since young threads keep their own ledgers. */
static _Atomic int64_t time_of_the_young;

/* CPU time that ended threads had not been sampled for, or with a minus sign had been in excess. */
static _Atomic int64_t inherited_arrears;

static bool is_process_wide(void)
{
    return agent.settings.clock == WIRE_CLOCK_PROCESS_TIMER;
}

int64_t clock_thread_time(void)
{
    return cpu_timer_now(TIMER_OF_THREAD);
}

static int64_t shared_time(void)
{
    return cpu_timer_now(TIMER_OF_PROCESS) - time_of_the_young;
}

static int64_t larger(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

/*
 * Timers fire only at the kernel's ticks, and a short thread may end between its sample's time
 * and the next tick. So the first tick stands for a whole tick's length, wherever it falls.
 */
static void start_timer(struct thread_clock *clock, int64_t now)
{
    int64_t tick = agent.settings.kernel_tick_ns;
    cpu_timer_create(&clock->timer, clock == &process_clock ? TIMER_OF_PROCESS : TIMER_OF_THREAD);
    clock->awaits_first_tick = !clock->has_ticked;
    clock->quiet_until = now;
    cpu_timer_arm(&clock->timer, (clock->ledger.due - now) / tick * tick);
}

static void open_perf(struct thread_clock *clock, int64_t now, bool is_proven_busy)
{
    int64_t period = larger(clock->ledger.due - now, SHORTEST_PERIOD_NS);
    enum perf_opening opening = perf_clock_open(&clock->perf, period, is_proven_busy);
    clock->signals_left_at_period = 0;
    clock->sweep = (struct sweep){.place = clock->ledger.due - clock->ledger.span_start};
    clock->wants_perf = opening == PERF_OVER_BUDGET;
    if (opening == PERF_REFUSED || (clock->wants_perf && is_proven_busy))
        agent_note(WIRE_NOTE_THREAD_ON_TIMER);

    if (opening != PERF_OPENED) {
        if (!clock->timer.exists)
            start_timer(clock, now);
        return;
    }
    clock->awaits_first_tick = false;
    if (agent.settings.clock == WIRE_CLOCK_PERF) {
        cpu_timer_delete(&clock->timer);
        return;
    }
    if (!clock->timer.exists)
        cpu_timer_create(&clock->timer, TIMER_OF_THREAD);
    cpu_timer_arm(&clock->timer,
                  1 + (int64_t)mix_random_below(&clock->ledger.random, cpu_timer_step()));
}

/* Until the clock is marked as running its signals are ignored, and the ledger keeps count. */
static void clock_resume(struct thread_clock *clock)
{
    if (!agent_records(WIRE_CPU))
        return;
    if (is_process_wide()) {
        if (!process_clock.timer.exists)
            start_timer(&process_clock, shared_time());
        process_clock.is_running = true;
        return;
    }
    if (agent.settings.clock == WIRE_CLOCK_THREAD_TIMER)
        start_timer(clock, clock_thread_time());
    else
        open_perf(clock, clock_thread_time(), false);
    clock->is_running = true;
}

void clock_resume_if_recording(struct thread_clock *clock)
{
    agent_enter();
    if (agent_is_recording() && clock->ledger.interval == agent.settings.interval_ns)
        clock_resume(clock);
    agent_exit();
}

/*
 * On a busy machine threads start just after a tick, and a short one ends before the next. What it
 * was owed passes to later threads, which are likely to be of its kind.
 */
static int64_t claim_arrears(void)
{
    int64_t limit = TICKS_OF_PATIENCE * cpu_timer_step();
    int64_t arrears = atomic_exchange(&inherited_arrears, 0);
    return arrears > limit ? limit : larger(arrears, -limit);
}

static void bequeath_arrears(const struct thread_clock *clock, int64_t now)
{
    inherited_arrears += now - clock->ledger.span_start - clock->advance;
}

/* With a second timer's signal pending, the kernel would give this one's to a sleeping thread. */
static void aim_shared_timer(int64_t delay)
{
    if (atomic_flag_test_and_set(&is_process_clock_busy))
        return;
    cpu_timer_arm(&process_clock.timer, delay);
    atomic_flag_clear(&is_process_clock_busy);
}

/*
 * The shared ledger would credit the time of short threads to those that the ticks do meet. So a
 * new thread keeps its own, until it proves not to be short.
 */
static void begin_youth(struct thread_clock *clock)
{
    clock->is_young = true;
    clock->awaits_first_tick = true;
    if (clock->ledger.due < agent.settings.kernel_tick_ns)
        aim_shared_timer(0);
}

static void account_for_youth(struct thread_clock *clock, int64_t now, bool is_ending)
{
    time_of_the_young += now - clock->youth;
    clock->youth = now;
    if (is_ending || now > TICKS_OF_PATIENCE * cpu_timer_step()) {
        bequeath_arrears(clock, now);
        clock->is_young = false;
    }
}

void clock_end_thread(struct thread_clock *clock)
{
    if (clock->is_running && clock->is_young)
        account_for_youth(clock, clock_thread_time(), true);
    else if (clock->is_running && agent.settings.clock == WIRE_CLOCK_THREAD_TIMER)
        bequeath_arrears(clock, clock_thread_time());
    clock_stop(clock);
}

void clock_start(struct thread_clock *clock, int64_t since, bool is_first_thread)
{
    uint64_t seed = mix_word(system_time_ns(CLOCK_MONOTONIC), system_thread_id());
    *clock = (struct thread_clock){
        .ledger = ledger_start(agent.settings.interval_ns, since - claim_arrears(), seed)};
    if (is_process_wide()) {
        clock->is_running = true;
        if (!is_first_thread) {
            if (since == 0)
                begin_youth(clock);
            return;
        }
        atomic_flag_clear(&is_process_clock_busy);
        time_of_the_young = 0;
        process_clock = (struct thread_clock){0};
        process_clock.ledger =
            ledger_start(agent.settings.interval_ns, since ? shared_time() : 0, seed);
    }
    clock_resume(clock);
}

void clock_stop(struct thread_clock *clock)
{
    clock->is_running = false;
    perf_clock_close(&clock->perf);
    cpu_timer_delete(&clock->timer);
}

void clock_silence(struct thread_clock *clock)
{
    clock->is_running = false;
    perf_clock_disable(&clock->perf);
    cpu_timer_delete(&clock->timer);
}

void clock_stop_shared(void)
{
    clock_stop(&process_clock);
}

void clock_forget_after_fork(struct thread_clock *clock)
{
    perf_clock_forget_after_fork(&clock->perf);
    inherited_arrears = 0;
    *clock = (struct thread_clock){0};
    process_clock = (struct thread_clock){0};
}

struct thread_clock *clock_acquire(struct thread_clock *own)
{
    if (!is_process_wide() || (own && own->is_young && own->is_running))
        return own && own->is_running ? own : NULL;
    if (!process_clock.is_running || atomic_flag_test_and_set(&is_process_clock_busy))
        return NULL;
    return &process_clock;
}

/*
 * A virtual machine that is paused charges the pause to whichever thread was running. That is no
 * cost of the stack where it fell, so arrears are paid off a little with each later sample.
 */
static int64_t payable_time(const struct thread_clock *clock, int64_t now)
{
    int64_t in_good_time =
        clock->ledger.due +
        PROMPT_STEPS * (clock->perf.is_open ? clock->ledger.interval : cpu_timer_step());
    return now > in_good_time ? in_good_time + (now - in_good_time) / INSTALMENTS : now;
}

/*
 * Without the right to sample the kernel, a perf event drops the ticks that fall there. The timer
 * sees them as arrears in the ledger, and pays when it finds the thread in a system call.
 */
static uint32_t count_beside_perf(struct thread_clock *clock, enum clock_signal signal,
                                  bool is_at_system_call, int64_t now)
{
    if (signal == CLOCK_SIGNAL_PERF) {
        ledger_advance(&clock->ledger, 1);
        return 1;
    }
    if (agent.settings.user_time_only)
        return 0;
    int64_t patience = TICKS_OF_PATIENCE * cpu_timer_step();
    if (is_at_system_call)
        return ledger_take(&clock->ledger, now);
    return now - clock->ledger.due > patience
               ? ledger_take(&clock->ledger, payable_time(clock, now))
               : 0;
}

static uint32_t count_ticks(struct thread_clock *clock, int64_t now)
{
    if (clock->awaits_first_tick) {
        int64_t tick = agent.settings.kernel_tick_ns;
        clock->advance = tick - 1 - (now - clock->quiet_until + tick - 1) % tick;
        clock->ledger.span_start -= clock->advance;
        clock->ledger.due -= clock->advance;
        clock->awaits_first_tick = false;
    }
    clock->has_ticked = true;
    return ledger_take(&clock->ledger, now);
}

static int64_t ledger_time(const struct thread_clock *clock, int64_t thread_time)
{
    if (clock == &process_clock)
        return shared_time();
    return agent.settings.user_time_only ? clock_thread_time() : thread_time;
}

uint32_t clock_count(struct thread_clock *clock, enum clock_signal signal, bool is_at_system_call,
                     int64_t now)
{
    now = ledger_time(clock, now);
    if (now < clock->quiet_until && !agent.settings.user_time_only)
        return 0;

    /* The signals of one long system call do come as one. */
    bool may_be_lumped =
        clock == &process_clock || clock->awaits_first_tick ||
        (clock->perf.ring ? perf_clock_count_stacks(&clock->perf) > 1 : is_at_system_call);
    int64_t payable = may_be_lumped ? now : payable_time(clock, now);
    if (!clock->perf.is_open)
        return count_ticks(clock, payable);
    if (agent.settings.clock == WIRE_CLOCK_PERF_USER)
        return count_beside_perf(clock, signal, is_at_system_call, now);
    return ledger_take_near(&clock->ledger, payable, TOLERATED_INTERVALS * clock->ledger.interval);
}

/* The kernel is still asked whenever the period is set, so no error lasts. */
int64_t clock_known_time(struct thread_clock *clock, enum clock_signal signal)
{
    clock->keeps_step &= signal == CLOCK_SIGNAL_PERF && clock->signals_left_at_period > 0 &&
                         perf_clock_count_stacks(&clock->perf) == 1;
    /* The cost of a long sample is measured from its start, which must then be exact. */
    return clock->keeps_step && !clock->was_costly ? clock->next_signal : 0;
}

static void begin_run(struct thread_clock *clock, int64_t now)
{
    struct ledger *ledger = &clock->ledger;
    /* Arrears are paid in other ways, so with those the sweep goes by its own reckoning. */
    bool is_in_arrears = now - ledger->due > TOLERATED_INTERVALS * ledger->interval;
    if (agent.settings.clock == WIRE_CLOCK_PERF && !is_in_arrears)
        clock->sweep.place = now - (ledger->span_start - ledger->interval);

    struct sweep_run run = sweep_plan(&clock->sweep, ledger->interval, &ledger->random);
    clock->period = larger(run.period, SHORTEST_PERIOD_NS);
    perf_clock_set_period(&clock->perf, clock->period);
    clock->signals_left_at_period = run.signals - 1;
    clock->next_signal = now + clock->period;
    clock->keeps_step = true;
}

static void aim_perf(struct thread_clock *clock, enum clock_signal signal, int64_t now)
{
    bool is_perf = signal == CLOCK_SIGNAL_PERF;
    if (is_perf && clock->signals_left_at_period > 0) {
        clock->signals_left_at_period--;
        clock->next_signal += clock->period;
    } else if (!perf_clock_is_intact(&clock->perf)) {
        perf_clock_close(&clock->perf);
        open_perf(clock, now, true);
    } else if (is_perf) {
        begin_run(clock, now);
    }
}

void clock_release(struct thread_clock *clock, enum clock_signal signal, int64_t now, int64_t cost)
{
    now = ledger_time(clock, now);
    /* A deep stack at a high rate could take all of the thread's time. We take a third at most. */
    if (cost > clock->ledger.interval / 3)
        clock->quiet_until = now + 2 * cost;

    if (clock->wants_perf)
        open_perf(clock, now, true);
    else if (clock->perf.is_open)
        aim_perf(clock, signal, now);
    clock->was_costly = cost >= STOPWATCH_SHORT_NS;
    if (clock->is_young) {
        account_for_youth(clock, now, false);
        aim_shared_timer(clock->ledger.due - now);
    }
    if (!clock->perf.is_open && !clock->awaits_first_tick)
        cpu_timer_arm(&clock->timer, clock->ledger.due - now);
    if (clock == &process_clock)
        atomic_flag_clear(&is_process_clock_busy);
}
