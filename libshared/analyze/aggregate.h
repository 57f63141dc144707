/* Sums events that differ only in time, so that memory follows the distinct stacks. */
#pragma once

#include "analyze/census.h"
#include "analyze/fates.h"

#define SLICE_NONE INT32_MIN

struct aggregate_key {
    event_type_id type;
    thread_id thread;
    stack_id stack;
    string_id class_name;
    int32_t slice; /* the index of the window, from the start of the input */
};

struct aggregate_sum {
    double samples;
    double weight;
    double baseline;
    double squares; /* of the samples' weights */
};

/* What else is summed for an event of memory. */
struct aggregate_memory {
    double objects;
    double squares; /* of the samples' objects */
    struct fates fates;
};

struct aggregate_duration {
    size_t key;
    double nanoseconds;
    double calls;
};

/* An event waits until its key's place in the table has been fetched. */
struct aggregate_arrival {
    struct aggregate_key key;
    struct event event;
};

#define AGGREGATE_MOST_ARRIVALS 16

struct aggregate {
    struct event_sink sink;
    const struct census *census;
    int64_t slice_ns;
    struct record_table keys;   /* id 0 is not used */
    struct aggregate_sum *sums; /* by key id */
    size_t sum_capacity;
    /* Likewise, as far as the last key of an event of memory: 1 + a place in `memory`, or 0. */
    uint32_t *memory_numbers;
    size_t memory_number_capacity;
    struct aggregate_memory *memory;
    size_t memory_count;
    size_t memory_capacity;
    /* The same waits under their holders, to show beside them; or NULL. */
    struct aggregate *of_holders;

    bool keeps_durations; /* set it for percentiles; memory then follows the events */
    struct aggregate_duration *durations;
    size_t duration_count;
    size_t duration_capacity;

    struct aggregate_arrival arrivals[AGGREGATE_MOST_ARRIVALS];
    size_t arrival_count;
};

void aggregate_init(struct aggregate *aggregate, const struct census *census, int64_t slice_ns);
void aggregate_release(struct aggregate *aggregate);

/* The keys and sums lag behind the events until this is called. */
void aggregate_settle(struct aggregate *aggregate);

/* All zeros for a key of any other event. */
const struct aggregate_memory *aggregate_memory(const struct aggregate *aggregate, size_t key);

static inline const struct aggregate_key *aggregate_key(const struct aggregate *aggregate,
                                                        size_t id)
{
    return (const struct aggregate_key *)aggregate->keys.records + id;
}
