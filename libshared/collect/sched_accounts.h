/*
 * Adds to switch records what only /proc knows. One is wake-up latency: no record tells when a
 * thread was woken, but the kernel sums each thread's waits for a CPU. What preemption does not
 * explain of that sum is shared among the thread's wake-ups. The other is a thread's id in its own
 * PID namespace, by which the agent names it.
 */
#pragma once

#include "base/map.h"
#include "collect/sched_records.h"

/* Zeroed but for `has_own_ids`, it knows no thread. */
struct sched_accounts {
    bool has_own_ids;
    struct sched_account *items;
    size_t count;
    size_t capacity;
    struct map positions; /* by our id for the thread */
};

/* For all of a process's records, in order, soon after they were made. */
void sched_accounts_complete(struct sched_accounts *accounts, struct sched_record *records,
                             size_t count);

/* Leaves it usable. */
void sched_accounts_release(struct sched_accounts *accounts);
