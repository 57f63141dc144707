#include "inspect/java_locks.h"

#include <stdlib.h>

#define LOCKED "- locked "
#define PARKING "- parking to wait for "
#define CLASS_START "(a "

/* A line such as "- locked <0x76ab62208> (a java.lang.Object)". The address is 0 if it has none. */
struct mention {
    uint64_t address;
    struct text class_name;
};

static struct mention read_mention(struct text line)
{
    const char *address = memmem(line.data, line.length, "<0x", strlen("<0x"));
    const char *class_name = memmem(line.data, line.length, CLASS_START, strlen(CLASS_START));
    if (!address || !class_name || !text_ends_with(line, ")"))
        return (struct mention){0, text_of("")};
    return (struct mention){strtoull(address + 1, NULL, 16),
                            text_between(class_name + strlen(CLASS_START), text_end(line) - 1)};
}

static struct mention first_mention(struct text stack, const char *prefix)
{
    while (stack.length > 0) {
        struct text line = text_split(&stack, '\n');
        if (text_starts_with(line, prefix))
            return read_mention(line);
    }
    return read_mention(stack);
}

/* A thread in Object.wait() has let go of a monitor that the dump still calls locked. */
static struct mention released_monitor(struct text stack)
{
    if (!text_starts_with(stack, "java.lang.Object.wait"))
        return read_mention(text_of(""));
    struct mention monitor = first_mention(stack, "- waiting on ");
    if (!monitor.address)
        monitor = first_mention(stack, "- waiting to re-lock ");
    return monitor.address ? monitor : first_mention(stack, LOCKED);
}

/* Latches, semaphores and conditions are waited for too, but nobody holds them. */
static bool is_parked_on_lock(struct text stack, struct mention blocker)
{
    if (!blocker.address || text_ends_with(blocker.class_name, "$ConditionObject"))
        return false;
    if (text_starts_with(blocker.class_name, "java.util.concurrent.locks."))
        return true;
    return text_contains(stack, "QueuedSynchronizer.") &&
           !text_contains(stack, "Synchronizer.acquireShared") &&
           !text_contains(stack, "Synchronizer.tryAcquireShared");
}

bool java_locks_awaits_ownable(const struct seen_thread *thread)
{
    struct mention blocker = first_mention(thread->detailed_stack, PARKING);
    return is_parked_on_lock(thread->detailed_stack, blocker) &&
           !text_ends_with(blocker.class_name, ".StampedLock");
}

static void add_held(struct locks *locks, pid_t tid, struct text lines, const char *prefix,
                     uint64_t except)
{
    while (lines.length > 0) {
        struct text line = text_split(&lines, '\n');
        uint64_t address = text_starts_with(line, prefix) ? read_mention(line).address : 0;
        if (address && address != except)
            *map_insert(&locks->holders, address) = tid;
    }
}

void java_locks_add(struct locks *locks, const struct seen_thread *thread, struct text owned)
{
    struct text stack = thread->detailed_stack;
    struct mention released = released_monitor(stack);
    struct mention awaited = first_mention(stack, PARKING);
    if (text_starts_with(thread->state, "BLOCKED"))
        awaited = released.address ? released : first_mention(stack, "- waiting to lock ");
    else if (!is_parked_on_lock(stack, awaited))
        awaited.address = 0;

    if (awaited.address)
        locks_add_wait(locks, awaited.address, awaited.class_name,
                       !text_starts_with(thread->state, "TIMED_WAITING"));
    add_held(locks, thread->tid, stack, LOCKED, released.address);
    add_held(locks, thread->tid, owned, "- ", 0);
}
