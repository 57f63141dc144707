/*
 * The perf events on other processes' threads. The kernel lets new threads inherit an event only
 * if it is bound to a CPU, so each thread that we open gets a set, with one event for each CPU.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "perf/records.h"
#include "perf/rings.h"
#include "wire/shared.h"

/* What a set of events covers. Each includes those before it. */
enum reach {
    REACH_NOTHING,
    REACH_MAPPINGS, /* no samples: only what the thread, and those it starts, map and execute */
    REACH_THREAD,
    REACH_PROCESS,
    REACH_CHILDREN,
};

/* Since the set was opened, with all that inherited it. Old kernels do not tell what was lost. */
struct event_counts {
    int64_t cpu_ns;
    uint64_t lost_records;
};

struct event_set {
    size_t family; /* the caller's */
    enum reach reach;
    pid_t tid;
    int anchor; /* -1 once the set is closed */
    struct event_counts counts;
    int64_t refined_at_ns; /* or INT64_MAX */
};

#define RECENT_TICK_COUNT 1024

struct recent_tick {
    uint64_t clock_id;
    int64_t counted_ns;
    int64_t time_ns;
};

struct outside_events {
    struct perf_rings rings;
    struct perf_event_attr attributes;
    int64_t fine_period_ns;
    int descriptor_limit;

    struct event_set *sets;
    size_t set_count;
    size_t set_capacity;
    int *descriptors; /* set after set */
    size_t descriptor_capacity;
    struct map set_numbers; /* by event id */
    struct recent_tick recent_ticks[RECENT_TICK_COUNT];
};

/* Finds what this kernel and user allow, and opens the rings. Zero `events` first. */
struct error *outside_events_open(struct outside_events *events,
                                  const struct wire_settings *settings);
void outside_events_close(struct outside_events *events);

/* The new set is the last. Returns 0 or an errno. */
int outside_events_add(struct outside_events *events, pid_t tid, enum reach reach, size_t family);
struct error *outside_events_explain(int failure, pid_t pid);

/* Shortens the period of a set, and of the threads that inherit it from now on. */
void outside_events_refine(struct outside_events *events, size_t set);

/* Updates the set's `counts`. */
void outside_events_count(struct outside_events *events, size_t set);

/* Closes the set if its thread and all its heirs have ended. Its counts stay. */
void outside_events_retire(struct outside_events *events, size_t set);

/* The set that wrote a record, or SIZE_MAX. */
size_t outside_events_set_of(struct outside_events *events, struct text record);

/* The CPU time that one tick of a set's clock stands for. */
int64_t outside_events_tick_ns(const struct outside_events *events, size_t set, struct text record,
                               const struct perf_sample *tick);

/*
 * The time that a tick's clock counted while it could not tick, because the machine stood still.
 * Gives 0 where that is not known. `lost_at_ns` is when records were last lost.
 */
int64_t outside_events_stall_ns(struct outside_events *events, struct text record,
                                const struct perf_sample *tick, int64_t lost_at_ns);
