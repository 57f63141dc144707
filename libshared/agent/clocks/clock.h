/*
 * What makes a thread take samples: a perf event, a POSIX timer on its CPU time, or both. All is
 * signal-safe. Only the functions that stop or forget a clock may be given another thread's.
 */
#pragma once

#include "agent/clocks/ledger.h"
#include "agent/clocks/perf_clock.h"
#include "agent/clocks/signals.h"
#include "agent/clocks/sweep.h"
#include "agent/clocks/timer.h"

/* Zeroed, it is stopped. */
struct thread_clock {
    _Atomic bool is_running;
    bool awaits_first_tick;
    bool has_ticked;
    bool wants_perf; /* once the thread proves busy */
    bool is_young;   /* it pays the shared timer's signals from its own ledger */
    struct cpu_timer timer;
    struct perf_clock perf;
    struct ledger ledger;
    int64_t advance;     /* the rest of the first tick, counted before it was used */
    int64_t quiet_until; /* lets the thread run after a costly sample */
    int64_t youth;       /* the part of its time that the shared ledger knows to leave out */
    struct sweep sweep;
    int64_t period;
    int64_t next_signal; /* the CPU time at which that period ends */
    bool keeps_step;     /* one signal has come for each period since it was set */
    bool was_costly;     /* the last sample was, and so the next may be */
    uint32_t signals_left_at_period;
};

/* The CPU time that is being sampled. */
int64_t clock_thread_time(void);

/* Samples are owed from the CPU time `since`. One thread of a process starts its shared timer. */
void clock_start(struct thread_clock *clock, int64_t since, bool is_first_thread);
void clock_end_thread(struct thread_clock *clock);
void clock_stop(struct thread_clock *clock);
/* Stops the process's shared timer, if it has one. */
void clock_stop_shared(void);
/* Undoes clock_stop() and clock_stop_shared(). */
void clock_resume_if_recording(struct thread_clock *clock);
void clock_forget_after_fork(struct thread_clock *clock);
/* Ends the signals of another thread's clock, and leaves what its handler may be reading. */
void clock_silence(struct thread_clock *clock);

/* Returns the clock that a signal belongs to: the thread's, or the process's, or NULL. */
struct thread_clock *clock_acquire(struct thread_clock *own);

/* The thread's CPU time, if it follows from the signal's place in a run of equal periods; or 0. */
int64_t clock_known_time(struct thread_clock *clock, enum clock_signal signal);

/* How many samples the signal stands for, at the thread's CPU time `now`. It may be none. */
uint32_t clock_count(struct thread_clock *clock, enum clock_signal signal, bool is_at_system_call,
                     int64_t now);

/* Aims at the next sample, and ends clock_acquire(). `cost` is the time since clock_count(). */
void clock_release(struct thread_clock *clock, enum clock_signal signal, int64_t now, int64_t cost);
