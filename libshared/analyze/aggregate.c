#include "analyze/aggregate.h"

#include <stdlib.h>

#include "analyze/names.h"
#include "analyze/objects.h"
#include "analyze/spans.h"
#include "base/memory.h"
#include "model/calls.h"

#define MOST_SLICES_OF_A_SPAN 10000000

static struct error *find_slice(const struct aggregate *aggregate, int64_t time_ns, int32_t *slice)
{
    *slice = SLICE_NONE;
    if (aggregate->slice_ns == 0 || time_ns == TIME_UNKNOWN)
        return NULL;
    int64_t start;
    int64_t end;
    census_span(aggregate->census, &start, &end);
    /* A wait may have begun before the recording did. */
    uint64_t index = time_ns < start ? 0 : ((uint64_t)time_ns - start) / aggregate->slice_ns;
    if (index > INT32_MAX)
        return error_create("--slice: more than %d windows; choose a longer time", INT32_MAX);
    *slice = (int32_t)index;
    return NULL;
}

static void keep_duration(struct aggregate *aggregate, size_t key, const struct event *event)
{
    const struct event_type *type = profile_event_type(aggregate->census->profile, event->type);
    bool is_a_wait = type->family == FAMILY_LOCK || type->family == FAMILY_NATIVELOCK;
    /* A short wait that was sampled weighs more than it lasted. */
    bool is_one_duration =
        event->weight == (double)event->duration_ns || (is_a_wait && event->duration_ns > 0);
    struct aggregate_duration duration = {key, (double)event->duration_ns, 1};
    if (calls_are_timed_by(type) && event->samples >= 1)
        duration = (struct aggregate_duration){key, event->weight / event->samples, event->samples};
    else if (type->unit != UNIT_NANOSECONDS || !is_one_duration)
        return;
    aggregate->durations =
        memory_reserve(aggregate->durations, &aggregate->duration_capacity,
                       aggregate->duration_count + 1, sizeof(*aggregate->durations));
    aggregate->durations[aggregate->duration_count++] = duration;
}

static struct aggregate_memory *claim_memory(struct aggregate *aggregate, size_t key)
{
    aggregate->memory_numbers =
        memory_reserve(aggregate->memory_numbers, &aggregate->memory_number_capacity, key + 1,
                       sizeof(*aggregate->memory_numbers));
    uint32_t *number = &aggregate->memory_numbers[key];
    if (*number == 0) {
        *number = ++aggregate->memory_count;
        aggregate->memory = memory_reserve(aggregate->memory, &aggregate->memory_capacity, *number,
                                           sizeof(*aggregate->memory));
    }
    return &aggregate->memory[*number - 1];
}

const struct aggregate_memory *aggregate_memory(const struct aggregate *aggregate, size_t key)
{
    static const struct aggregate_memory NONE;
    uint32_t number = key < aggregate->memory_number_capacity ? aggregate->memory_numbers[key] : 0;
    return number ? &aggregate->memory[number - 1] : &NONE;
}

static void add_memory(struct aggregate *aggregate, size_t key, const struct event *event)
{
    const struct event_type *type = profile_event_type(aggregate->census->profile, event->type);
    if (!objects_apply_to(type))
        return;
    struct aggregate_memory *sum = claim_memory(aggregate, key);
    double objects = objects_in(event);
    sum->objects += objects;
    if (event->samples > 0)
        sum->squares += objects * objects / event->samples;
    fates_add_event(&sum->fates, type, event);
}

static void add_sums(struct aggregate *aggregate, uint32_t id, const struct event *event)
{
    aggregate->sums[id].samples += event->samples;
    aggregate->sums[id].weight += event->weight;
    aggregate->sums[id].baseline += event->baseline;
    if (event->samples > 0)
        aggregate->sums[id].squares += event->weight * event->weight / event->samples;
    add_memory(aggregate, id, event);
    if (aggregate->keeps_durations)
        keep_duration(aggregate, id, event);
}

/* In two passes, so that the cache misses of each overlap. */
void aggregate_settle(struct aggregate *aggregate)
{
    size_t count = aggregate->arrival_count;
    aggregate->arrival_count = 0;
    aggregate->sums = memory_reserve(aggregate->sums, &aggregate->sum_capacity,
                                     aggregate->keys.count + count, sizeof(*aggregate->sums));
    uint32_t ids[AGGREGATE_MOST_ARRIVALS];
    for (size_t i = 0; i < count; i++) {
        ids[i] = record_table_intern(&aggregate->keys, &aggregate->arrivals[i].key);
        __builtin_prefetch(&aggregate->sums[ids[i]]);
    }
    for (size_t i = 0; i < count; i++)
        add_sums(aggregate, ids[i], &aggregate->arrivals[i].event);
}

static void add_to_slice(struct aggregate *aggregate, const struct event *event, int32_t slice)
{
    stack_id stack = names_shown_stack(aggregate->census->profile, event);
    struct aggregate_key key = {event->type, event->thread, stack, event->class_name, slice};
    record_table_prefetch(&aggregate->keys, &key);
    aggregate->arrivals[aggregate->arrival_count++] = (struct aggregate_arrival){key, *event};
    if (aggregate->arrival_count == AGGREGATE_MOST_ARRIVALS)
        aggregate_settle(aggregate);
}

/* The last window of the input also takes what runs past its end. */
static struct error *add_span(struct aggregate *aggregate, const struct event *event, int32_t first)
{
    int64_t start_ns;
    int64_t end_ns;
    census_span(aggregate->census, &start_ns, &end_ns);
    int64_t event_end_ns = event->time_ns + (int64_t)event->duration_ns;
    int32_t last;
    struct error *error =
        find_slice(aggregate, event_end_ns < end_ns ? event_end_ns : end_ns - 1, &last);
    if (error)
        return error;
    if (last - first > MOST_SLICES_OF_A_SPAN)
        return error_create("--slice: a wait covers more than %d windows; choose a longer time",
                            MOST_SLICES_OF_A_SPAN);

    int64_t from_ns = INT64_MIN;
    for (int64_t slice = first; from_ns != INT64_MAX; slice++) {
        int64_t to_ns = slice < last ? start_ns + (slice + 1) * aggregate->slice_ns : INT64_MAX;
        struct event part;
        if (span_cut(aggregate->census->profile, event, from_ns, to_ns, &part))
            add_to_slice(aggregate, &part, (int32_t)slice);
        from_ns = to_ns;
    }
    return NULL;
}

static struct error *accept_event(struct event_sink *sink, const struct event *event)
{
    struct aggregate *aggregate = (struct aggregate *)sink;
    int32_t slice;
    struct error *error = find_slice(aggregate, event->time_ns, &slice);
    if (error)
        return error;
    if (slice != SLICE_NONE && span_is_divisible(aggregate->census->profile, event))
        return add_span(aggregate, event, slice);
    add_to_slice(aggregate, event, slice);
    return NULL;
}

void aggregate_init(struct aggregate *aggregate, const struct census *census, int64_t slice_ns)
{
    *aggregate = (struct aggregate){{accept_event}, census, .slice_ns = slice_ns};
    record_table_init(&aggregate->keys, sizeof(struct aggregate_key));
}

void aggregate_release(struct aggregate *aggregate)
{
    record_table_release(&aggregate->keys);
    free(aggregate->sums);
    free(aggregate->memory_numbers);
    free(aggregate->memory);
    free(aggregate->durations);
}
