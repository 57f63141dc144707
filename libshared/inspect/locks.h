/* Who waits for which lock, and who holds it. A zeroed set is empty and ready for use. */
#pragma once

#include "base/map.h"
#include "base/output.h"
#include "inspect/seen_thread.h"

struct locks {
    struct lock_thread *threads;
    size_t thread_count;
    size_t thread_capacity;
    struct map thread_numbers; /* by tid, from 1 */
    struct lock_wait *waits;
    size_t wait_count;
    size_t wait_capacity;
    struct map holders; /* tids, by the lock's address */
    struct map readers; /* how many share the lock, by its address */
};

/* Every thread is added, since any may turn out to hold a lock. */
void locks_add_thread(struct locks *locks, const struct seen_thread *seen);

/* For the thread that was added last. Only waits that are endless can make a deadlock. */
void locks_add_wait(struct locks *locks, uint64_t address, struct text kind, bool is_endless);

/* A paragraph for each lock that is waited for, the most wanted first. */
void locks_write(struct locks *locks, struct output *output);

/* Appends a line for each thread in a cycle of waits, as raw text. */
void locks_find_deadlocks(struct locks *locks, struct buffer *lines);

void locks_release(struct locks *locks);
