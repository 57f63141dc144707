/* Sums each thread's time in each state. */
#pragma once

#include "base/map.h"
#include "model/event.h"

/* They tell of the same time, so each thread takes the first that has any of it. */
enum state_source {
    SOURCE_SCHED,
    SOURCE_WALL,
    SOURCE_OFFCPU,
    SOURCE_WAITS, /* lock, park, sleep, file and socket events, which miss the short ones */
    SOURCE_COUNT,
};

/* Set `profile` and zero the rest. */
struct thread_tally {
    const struct profile *profile;
    struct map places; /* by names_thread_key(): the index in `accounts`, plus one */
    struct thread_account *accounts;
    size_t count;
    size_t capacity;
};

/* Takes any event. */
void thread_tally_add(struct thread_tally *tally, const struct event *event);
void thread_tally_release(struct thread_tally *tally);

#define BLOCKS_UNKNOWN (-1)

struct blocked_thread {
    thread_id thread;
    enum state_source source;
    double state_ns[STATE_COUNT];
    double blocked_ns;         /* in the states of state_is_blocked() */
    double lock_ns;            /* waiting for locks, in whichever state */
    double blocks;             /* how often it blocked, or BLOCKS_UNKNOWN, as samples cannot tell */
    bool has_uncounted_blocks; /* the times are of all waits, and `blocks` only of some */
    bool is_housekeeping;
};

/*
 * Returns the threads that were ever kept from running. An idle thread is blocked all the time, so
 * those that lost a hundredth of theirs to locks come first, and the JVM's own come last. Free it.
 */
struct blocked_thread *thread_tally_list(struct thread_tally *tally, size_t *count);

/* "sched", "wall", "offcpu" or "waits". */
const char *state_source_name(enum state_source source);
