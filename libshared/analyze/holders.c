#include "analyze/holders.h"

#include <math.h>

#include "analyze/names.h"
#include "base/memory.h"

bool holders_apply_to(const struct event_type *type)
{
    if (type->family == FAMILY_OTHER)
        return type->unit == UNIT_NANOSECONDS && !(type->flags & EVENT_TYPE_COUNTS_SAMPLES);
    return type->family == FAMILY_LOCK || type->family == FAMILY_NATIVELOCK;
}

/* The JDK names the thread that held a monitor, and not what it was doing. */
static stack_id stack_of(struct profile *profile, const struct holding *holding)
{
    if (holding->stack != STACK_NONE)
        return holding->stack;
    struct text name = profile_text(profile, profile_thread(profile, holding->thread)->name);
    if (name.length == 0)
        return profile_push(profile, STACK_NONE, profile_marker(profile, MARKER_UNKNOWN_HOLDER));
    AUTO_FREE char *marker = memory_format("[held by %s]", name.data);
    return profile_push(profile, STACK_NONE, profile_marker(profile, marker));
}

/* The process is known even if the thread is not. */
static thread_id unknown_thread_beside(struct profile *profile, thread_id waiter)
{
    if (!waiter)
        return 0;
    struct thread unknown = {
        .name = profile_intern_string(profile, UNKNOWN_THREAD_NAME),
        .command = profile_thread(profile, waiter)->command,
        .pid = profile_thread(profile, waiter)->pid,
    };
    return profile_intern_thread(profile, &unknown);
}

/* Rounding the running sum keeps the parts whole and their total exact. */
static double amount_up_to(double amount, uint32_t shares)
{
    return shares >= HOLDING_WHOLE ? amount : fmin(amount, round(amount * shares / HOLDING_WHOLE));
}

static double amount_between(double amount, uint32_t from, uint32_t to)
{
    return amount_up_to(amount, to) - amount_up_to(amount, from);
}

struct error *holders_split(struct profile *profile, const struct event *wait,
                            struct event_sink *sink)
{
    struct error *error = NULL;
    holding_id next = wait->holders;
    for (uint32_t from = 0, to; from < HOLDING_WHOLE && !error; from = to) {
        struct holding holding = *profile_holding(profile, next);
        next = holding.next;
        to = next ? from + holding.share : HOLDING_WHOLE;
        if (to == from)
            continue;
        struct event part = *wait;
        part.thread = holding.thread ?: unknown_thread_beside(profile, wait->thread);
        part.stack = stack_of(profile, &holding);
        part.holders = 0;
        part.is_unfinished = false;
        part.samples = amount_between(wait->samples, from, to);
        part.weight = amount_between(wait->weight, from, to);
        part.baseline = amount_between(wait->baseline, from, to);
        if (from > 0 || to < HOLDING_WHOLE)
            part.duration_ns = (uint64_t)amount_between((double)wait->duration_ns, from, to);
        error = sink->accept(sink, &part);
    }
    return error;
}
