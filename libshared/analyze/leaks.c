#include "analyze/leaks.h"

#include "base/hash.h"

void leaks_release(struct leaks *leaks)
{
    map_release(&leaks->last_change);
}

static uint64_t block_of(const struct leaks *leaks, const struct event *event)
{
    return event->address ^ hash_word(profile_thread(leaks->profile, event->thread)->pid);
}

/*
 * Only the last thing that happened to an address counts. At equal times the allocation is the
 * later, as in a realloc() that stays in place.
 */
static uint64_t order_of(const struct leaks *leaks, const struct event *event)
{
    bool is_free = profile_event_type(leaks->profile, event->type)->flags & EVENT_TYPE_RELEASES;
    return (uint64_t)event->time_ns << 1 | !is_free;
}

void leaks_add(struct leaks *leaks, const struct event *event)
{
    if (profile_event_type(leaks->profile, event->type)->family != FAMILY_NATIVEMEM)
        return;
    uint64_t *last = map_insert(&leaks->last_change, block_of(leaks, event));
    if (order_of(leaks, event) > *last)
        *last = order_of(leaks, event);
}

bool leaks_was_freed(struct leaks *leaks, const struct event *allocation)
{
    const uint64_t *last = map_find(&leaks->last_change, block_of(leaks, allocation));
    return last && *last != order_of(leaks, allocation);
}
