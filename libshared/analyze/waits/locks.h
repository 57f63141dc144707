/*
 * Sums the waits for each lock. A native lock is its address. A Java lock moves, and may be one of
 * many alike, so waits for one class are for one lock if they share an address or a line of code.
 */
#pragma once

#include "analyze/waits/own_paths.h"
#include "model/event.h"

struct lock_tally {
    struct profile *profile;
    struct record_table signs; /* the addresses and the lines by which locks are known */
    uint32_t *same_as;         /* by sign: an earlier sign of the same lock, or 0 */
    size_t same_as_capacity;
    struct record_table parts;
    struct lock_sum *sums; /* by part */
    size_t sum_capacity;
    struct map own_frames;  /* by stack */
    struct own_paths paths; /* of holders */
};

void lock_tally_init(struct lock_tally *tally, struct profile *profile);
void lock_tally_release(struct lock_tally *tally);

/* Takes any event, and counts the waits that say which lock they were for. */
void lock_tally_add(struct lock_tally *tally, const struct event *event);

struct waited_lock {
    uint32_t family;
    string_id class_name;
    uint64_t address; /* of a native lock */
    double total_ns;
    double waits;
    double longest_ns;
    function_id waiter; /* the function that waited most; 0 without stacks */

    /* The function under which it was held most, or without stacks the thread. */
    function_id holder;
    function_id holder_caller; /* since that function may be a mere helper */
    thread_id holder_thread;   /* of several, the one that held it most there; 0 if none is known */
    double holder_ns;
};

/* Returns the locks, the most waited for first. Free it. */
struct waited_lock *lock_tally_list(struct lock_tally *tally, size_t *count);
