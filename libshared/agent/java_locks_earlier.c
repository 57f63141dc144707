#include "agent/java_locks_earlier.h"

#include "agent/agent.h"
#include "agent/java.h"
#include "agent/java_locks_open.h"
#include "agent/java_locks_read.h"
#include "agent/waits_table.h"
#include "agent/watched.h"
#include "hotspot/thread_list.h"

/* A wait is found to be over this late at most: a millisecond, or 2% of its length. */
#define SHORTEST_PERIOD_NS 1000000
#define PERIODS_IN_A_WAIT 50

static struct waiter {
    uintptr_t thread;
    int tid;
    int64_t cpu_ns; /* when it was last seen waiting */
    uintptr_t sp;
    enum lock_kind kind;
} waiters[WAITS_LIMIT];

static size_t waiter_count;
static int64_t found_ns;
static _Atomic bool must_seek;

void java_locks_seek_earlier(void)
{
    must_seek = true;
}

static bool read_lock(uintptr_t thread, struct lock *lock)
{
    return java_locks_read_monitor(thread, lock) || java_locks_read_parking(thread, lock);
}

/* A wait that a hook began in an earlier recording is still in the table, and goes on in this. */
static bool has_own_wait(int tid)
{
    struct wait_copy copy;
    for (size_t position = 0; waits_table_next(&position, &copy);) {
        if (copy.facts.tid == tid && wait_phase_of(copy.ticket) != WAIT_END_UNSENT)
            return true;
    }
    return false;
}

static void adopt(uintptr_t thread)
{
    struct lock lock;
    int tid = read_lock(thread, &lock) ? thread_tid(java_jvm(), thread) : 0;
    struct registers frame = java_locks_last_frame(thread);
    if (!tid || !frame.value[REGISTER_SP] || has_own_wait(tid))
        return;
    struct wait *wait = waits_begin_for(tid, &lock, frame);
    if (!wait)
        return;
    java_locks_open(NULL, java_locks_earlier_key(thread), (struct open_wait){wait, NULL});
    waiters[waiter_count++] = (struct waiter){thread, tid, 0, frame.value[REGISTER_SP], lock.kind};
}

static void seek(void)
{
    waiter_count = 0;
    struct thread_list list = thread_list_begin(java_jvm());
    for (uintptr_t thread; waiter_count < WAITS_LIMIT && (thread = thread_list_next(&list));)
        adopt(thread);
}

/* Had the thread begun another wait in the same place, its hook would have ended this one. */
static bool is_still_waiting(struct waiter *waiter)
{
    /* Asked first, since the objects of a sleeper cannot be read while they are being moved. */
    int64_t cpu_ns = watched_cpu_ns(&(struct watched){.tid = waiter->tid});
    if (cpu_ns < 0 || cpu_ns == waiter->cpu_ns)
        return cpu_ns >= 0;
    waiter->cpu_ns = cpu_ns;
    struct lock lock;
    return java_locks_last_frame(waiter->thread).value[REGISTER_SP] == waiter->sp &&
           read_lock(waiter->thread, &lock) && lock.kind == waiter->kind;
}

int64_t java_locks_review_earlier(int64_t now_ns)
{
    if (!java_locks_are_on() || !java_locks_enter())
        return INT64_MAX;
    if (atomic_exchange(&must_seek, false)) {
        seek();
        found_ns = now_ns;
    }
    for (size_t i = waiter_count; i-- > 0;) {
        if (!is_still_waiting(&waiters[i])) {
            java_locks_close(NULL, java_locks_earlier_key(waiters[i].thread));
            waiters[i] = waiters[--waiter_count];
        }
    }
    agent_exit();
    int64_t period_ns = (now_ns - found_ns) / PERIODS_IN_A_WAIT;
    return waiter_count > 0 ? now_ns + SHORTEST_PERIOD_NS + period_ns : INT64_MAX;
}
