/* What the agent keeps for each thread. Everything but threads_init() is signal-safe. */
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "agent/clock.h"
#include "hotspot/thread.h"

struct thread {
    void *(*start)(void *);
    void *argument;
    int tid;
    bool blocks_sample_signal; /* as the program believes */
    bool is_adopted;
    bool holds_sample_signal; /* one of the program's own is pending, and the clock is stopped */
    struct thread_clock clock;
    struct jvm_thread jvm;
};

bool threads_init(void);

/* Returns a zeroed thread, or notes that there is none to be had and returns NULL. */
struct thread *threads_reserve(void);
void threads_release(struct thread *thread);

/* Makes a reserved thread the calling one's, until that ends. */
void threads_enter(struct thread *thread);

/* NULL on a thread that was not created through our hooks. */
struct thread *threads_current(void);

/* In the child of a fork: releases the threads that stayed behind, and the caller's clock. */
struct thread *threads_keep_only_current(void);

void threads_visit_clocks(void (*visit)(struct thread_clock *));

/* Gives the calling thread its state, in a handler. The signal stack is set as that returns. */
struct thread *threads_adopt(ucontext_t *context);

/* A thread that is adopted in its last moments is never released by itself. */
void threads_release_dead(void);

/* Where our handler runs, so that it needs no room on the thread's own stack. */
stack_t threads_signal_stack(const struct thread *thread);

/* Changes the real mask. Returns whether the signal was blocked. */
bool threads_mask_sample_signal(int how);
