/*
 * The pthread mutexes and read-write locks that a process's threads are blocked on. /proc tells
 * which futex each waits for, and glibc keeps the holder's id beside that word.
 */
#pragma once

#include "inspect/locks.h"

struct native_locks {
    struct futex_wait *waits;
    size_t count;
    struct map positions;  /* in `waits`, by tid */
    struct map outer_tids; /* by the ids that the process knows its threads by */
};

/* Wakes no thread, and comes before any is stopped. `memory` is /proc/PID/mem. */
void native_locks_read(struct native_locks *found, pid_t pid, int memory, const pid_t *tids,
                       size_t count);

/* For the thread that was added last. `functions` has the names of its innermost frames. */
void native_locks_add(struct native_locks *found, struct locks *locks, pid_t tid,
                      struct text functions);

void native_locks_release(struct native_locks *found);
