#include "collect/decoding.h"

#include <fnmatch.h>

static bool is_wanted(const struct decoding *decoding, const char *thread_name)
{
    for (size_t i = 0; i < decoding->thread_globs->count; i++) {
        if (fnmatch(decoding->thread_globs->items[i], thread_name, 0) == 0)
            return true;
    }
    return decoding->thread_globs->count == 0;
}

static bool is_chosen(const struct decoding *decoding, const struct thread *thread)
{
    uint64_t process = (uint64_t)thread->pid << 32;
    return !map_find(decoding->chosen_threads, process) ||
           map_find(decoding->chosen_threads, process | thread->tid);
}

thread_id decoding_thread(struct decoding *decoding, const struct thread *thread)
{
    if (!is_chosen(decoding, thread) ||
        !is_wanted(decoding, profile_text(decoding->profile, thread->name).data))
        return UNWANTED_THREAD;
    return profile_intern_thread(decoding->profile, thread);
}

struct error *decoding_emit(struct decoding *decoding, const struct cpu_sample *sample)
{
    if (sample->thread == UNWANTED_THREAD) {
        decoding->unwanted_samples += sample->count;
        return NULL;
    }

    struct profile_facts *facts = &decoding->profile->facts;
    facts->recorded_samples += sample->count;
    if (sample->quality == STACK_INCOMPLETE)
        facts->incomplete_samples += sample->count;
    if (sample->quality == STACK_TRUNCATED)
        facts->truncated_samples += sample->count;

    struct event event = {
        .type = decoding->event_type,
        .thread = sample->thread,
        .stack = sample->stack,
        .state = STATE_RUNNING,
        .time_ns = sample->time_ns,
        .samples = sample->count,
        .weight = (double)sample->count * (double)facts->interval_ns,
    };
    return decoding->sink->accept(decoding->sink, &event);
}
