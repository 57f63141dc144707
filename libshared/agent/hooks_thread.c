/* Gives every new thread its clock before its first instruction. */

#include "agent/agent.h"
#include "agent/java.h"
#include "agent/next.h"
#include "agent/threads.h"

/* The last call is a tail call, so that we leave no frame under the thread's own. */
static void *run_thread(void *reserved)
{
    struct thread *thread = reserved;
    threads_enter(thread);
    clock_start(&thread->clock, 0, false);
    return thread->start(thread->argument);
}

static struct thread *reserve_thread(void *start, void *argument)
{
    agent_ensure_started();
    if (!agent_is_in_own_process() || !agent_is_recording())
        return NULL;
    java_notice_code((uintptr_t)start);

    struct thread *thread = threads_reserve();
    if (thread) {
        const struct thread *creator = threads_current();
        thread->blocks_sample_signal = creator && creator->blocks_sample_signal;
        thread->start = start;
        thread->argument = argument;
    }
    return thread;
}

INTERPOSED int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                              void *(*start)(void *), void *argument)
{
    struct thread *thread = reserve_thread(start, argument);
    if (!thread)
        return next.pthread_create(handle, attributes, start, argument);
    int failure = next.pthread_create(handle, attributes, run_thread, thread);
    if (failure)
        threads_release(thread);
    return failure;
}

/* The result comes back in the same register, whether it is a pointer or an int. */
INTERPOSED int thrd_create(thrd_t *handle, thrd_start_t start, void *argument)
{
    struct thread *thread = reserve_thread(start, argument);
    if (!thread)
        return next.thrd_create(handle, start, argument);
    int result = next.thrd_create(handle, (void *)run_thread, thread);
    if (result != thrd_success)
        threads_release(thread);
    return result;
}
