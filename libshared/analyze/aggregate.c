#include "analyze/aggregate.h"

#include <stdlib.h>

#include "base/memory.h"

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
    if (type->unit != UNIT_NANOSECONDS || event->weight != (double)event->duration_ns)
        return;
    aggregate->durations =
        memory_reserve(aggregate->durations, &aggregate->duration_capacity,
                       aggregate->duration_count + 1, sizeof(*aggregate->durations));
    aggregate->durations[aggregate->duration_count++] =
        (struct aggregate_duration){key, event->weight};
}

static struct error *accept_event(struct event_sink *sink, const struct event *event)
{
    struct aggregate *aggregate = (struct aggregate *)sink;
    struct aggregate_key key = {event->type, event->thread, event->stack, event->class_name, 0};
    struct error *error = find_slice(aggregate, event->time_ns, &key.slice);
    if (error)
        return error;
    uint32_t id = record_table_intern(&aggregate->keys, &key);
    if (id >= aggregate->sum_capacity)
        aggregate->sums = memory_reserve(aggregate->sums, &aggregate->sum_capacity, id + 1,
                                         sizeof(*aggregate->sums));
    aggregate->sums[id].samples += event->samples;
    aggregate->sums[id].weight += event->weight;
    aggregate->sums[id].baseline += event->baseline;
    if (event->samples > 0)
        aggregate->sums[id].squares += event->weight * event->weight / event->samples;
    if (aggregate->keeps_durations)
        keep_duration(aggregate, id, event);

    if (event->duration_ns > aggregate->longest_pause_ns &&
        profile_event_type(aggregate->census->profile, event->type)->family == FAMILY_GC_PAUSE)
        aggregate->longest_pause_ns = event->duration_ns;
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
    free(aggregate->durations);
}
