/* Finds the waits for locks that never ended, and the deadlocks among them. */
#pragma once

#include "analyze/names.h"
#include "base/buffer.h"
#include "base/map.h"
#include "model/event.h"

/* Set `profile` and zero the rest. It keeps one wait for each thread. */
struct deadlock_finder {
    struct profile *profile;
    struct map places; /* by names_thread_key(): the index in `latest`, plus one */
    struct event *latest;
    size_t count;
    size_t capacity;
};

/* Takes any event. A long wait may come in pieces, each unfinished but the last. */
void deadlock_finder_add(struct deadlock_finder *finder, const struct event *event);
void deadlock_finder_release(struct deadlock_finder *finder);

struct endless_wait {
    struct event event; /* its time and duration cover all of its pieces */
    size_t deadlock;    /* counted from 1; 0 if the thread is in no cycle */
};

/*
 * Deadlocks come first. In each, a thread waits for the next, and the last for the first. The other
 * waits follow, the longest first.
 */
struct endless_waits {
    struct endless_wait *waits;
    size_t count;
    size_t deadlock_count;
};

/* For the events so far. */
struct endless_waits deadlock_finder_conclude(struct deadlock_finder *finder);
void endless_waits_release(struct endless_waits *endless);

/* Appends "[a tid=1] has waited 2 s in A.f for a/Lock 0x10, held by [b tid=2]", for a terminal. */
void endless_wait_describe(const struct endless_wait *wait, struct profile *profile,
                           struct names *names, struct buffer *out);

/* Appends each deadlock as a heading, and an indented line for each thread. */
void deadlocks_describe(const struct endless_waits *endless, struct profile *profile,
                        struct names *names, struct buffer *out);
