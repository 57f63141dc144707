#include "analyze/slow_calls.h"

#include <stdlib.h>

#include "base/memory.h"

struct slow_call {
    uint64_t thread;
    int64_t start_ns;
    int64_t end_ns;
};

void slow_calls_release(struct slow_calls *slow)
{
    free(slow->calls);
}

/* By number, since a thread that is renamed gets another id in the profile. */
static struct slow_call call_of(const struct slow_calls *slow, const struct event *event)
{
    const struct thread *thread = profile_thread(slow->profile, event->thread);
    uint64_t number = thread->tid ? thread->tid : thread->java_id;
    return (struct slow_call){(uint64_t)thread->pid << 32 ^ number, event->time_ns,
                              (int64_t)((uint64_t)event->time_ns + event->duration_ns)};
}

void slow_calls_add(struct slow_calls *slow, const struct event *event)
{
    if (profile_event_type(slow->profile, event->type)->family != FAMILY_TRACE ||
        event->duration_ns < slow->threshold_ns)
        return;
    slow->calls =
        memory_reserve(slow->calls, &slow->capacity, slow->count + 1, sizeof(*slow->calls));
    slow->calls[slow->count++] = call_of(slow, event);
}

static int compare_starts(const void *left, const void *right)
{
    const struct slow_call *one = left;
    const struct slow_call *other = right;
    if (one->thread != other->thread)
        return one->thread < other->thread ? -1 : 1;
    return (one->start_ns > other->start_ns) - (one->start_ns < other->start_ns);
}

/* Nested calls are joined, so that a binary search finds the one that covers a moment. */
void slow_calls_sort(struct slow_calls *slow)
{
    if (slow->count == 0)
        return;
    qsort(slow->calls, slow->count, sizeof(*slow->calls), compare_starts);
    struct slow_call *last = slow->calls;
    for (const struct slow_call *call = last + 1; call < slow->calls + slow->count; call++) {
        if (call->thread != last->thread || call->start_ns > last->end_ns)
            *++last = *call;
        else if (call->end_ns > last->end_ns)
            last->end_ns = call->end_ns;
    }
    slow->count = last - slow->calls + 1;
}

static int compare_with_call(const void *key, const void *element)
{
    const struct slow_call *moment = key;
    const struct slow_call *call = element;
    int order = compare_starts(moment, call);
    bool is_inside =
        order > 0 && moment->thread == call->thread && moment->start_ns <= call->end_ns;
    return is_inside ? 0 : order;
}

bool slow_calls_cover(const struct slow_calls *slow, const struct event *event)
{
    struct slow_call moment = call_of(slow, event);
    return slow->count > 0 &&
           bsearch(&moment, slow->calls, slow->count, sizeof(moment), compare_with_call);
}
