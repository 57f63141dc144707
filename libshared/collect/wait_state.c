#include "collect/wait_state.h"

#include "base/memory.h"

static const enum thread_state STATES[WIRE_WAIT_COUNT] = {
    [WIRE_WAIT_UNKNOWN] = STATE_SLEEPING,
    [WIRE_WAIT_SLEEP] = STATE_SLEEPING,
    [WIRE_WAIT_CONDITION] = STATE_WAITING,
    [WIRE_WAIT_LOCK] = STATE_BLOCKED,
    [WIRE_WAIT_IO] = STATE_IO,
    [WIRE_WAIT_PAUSE] = STATE_PAUSED,
};

/* By the starts of the names. */
static const struct {
    const char *class_name;
    const char *name;
    enum thread_state state;
} TELLING_FUNCTIONS[] = {
    {"java/lang/Thread", "sleep", STATE_SLEEPING},
    {"java/util/concurrent/locks/LockSupport", "park", STATE_PARKED},
    {"java/util/concurrent/locks/ReentrantLock", "lock", STATE_BLOCKED},
    {"java/util/concurrent/locks/ReentrantLock", "tryLock", STATE_BLOCKED},
    {"java/util/concurrent/locks/ReentrantReadWriteLock", "lock", STATE_BLOCKED},
    {"java/util/concurrent/locks/ReentrantReadWriteLock", "tryLock", STATE_BLOCKED},
    {"java/util/concurrent/locks/StampedLock", "acquire", STATE_BLOCKED},
    {"", "pthread_rwlock_", STATE_BLOCKED},
    {"", "__pthread_rwlock_", STATE_BLOCKED},
    {"", "___pthread_rwlock_", STATE_BLOCKED},
};

static enum thread_state state_told_by(const struct profile *profile,
                                       const struct function *function)
{
    struct text class_name = profile_text(profile, function->class_name);
    for (size_t i = 0; i < ARRAY_LENGTH(TELLING_FUNCTIONS); i++) {
        if ((class_name.length == 0) == !*TELLING_FUNCTIONS[i].class_name &&
            text_starts_with(class_name, TELLING_FUNCTIONS[i].class_name) &&
            text_starts_with(profile_text(profile, function->name), TELLING_FUNCTIONS[i].name))
            return TELLING_FUNCTIONS[i].state;
    }
    return STATE_UNKNOWN;
}

static bool is_part_of_a_wait(const struct profile *profile, const struct function *function)
{
    struct text class_name = profile_text(profile, function->class_name);
    return function->language != LANGUAGE_JAVA || text_ends_with(class_name, "misc/Unsafe") ||
           text_starts_with(class_name, "java/util/concurrent/locks/");
}

enum thread_state wait_state_find(const struct profile *profile, stack_id stack,
                                  enum wire_wait wait)
{
    enum thread_state state = wait < WIRE_WAIT_COUNT ? STATES[wait] : STATE_SLEEPING;
    if (wait != WIRE_WAIT_CONDITION)
        return state;
    /* From the leaf outward, as far as the first Java method that does more than wait. */
    for (; stack != STACK_NONE; stack = profile_stack(profile, stack)->caller) {
        const struct frame *frame = profile_frame(profile, profile_stack(profile, stack)->frame);
        const struct function *function = profile_function(profile, frame->function);
        enum thread_state told = state_told_by(profile, function);
        if (told != STATE_UNKNOWN)
            state = told;
        if (!is_part_of_a_wait(profile, function))
            break;
    }
    return state;
}
