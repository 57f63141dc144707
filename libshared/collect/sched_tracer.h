/*
 * Gets the kernel's records of context switches, for the draining thread. They come from a perf
 * event that counts nothing and excludes the kernel, and so needs no privilege.
 */
#pragma once

#include "base/map.h"
#include "collect/queue.h"
#include "perf/rings.h"

/* Zeroed, it is ready, and opens its rings for the first process. */
struct sched_tracer {
    struct perf_rings rings;
    struct perf_event_attr attributes;
    bool has_tried_rings;
    bool has_told_of_refusal;
    struct map traces; /* by pid */
    int64_t start_ns;  /* since the epoch; 0 until then */
    int64_t end_ns;
    uint64_t overflows;
    uint64_t lost_in_rings;  /* as the rings tell once they have room again */
    uint64_t lost_by_events; /* the same, as counted by events that are now closed */
    uint64_t lost_in_queue;
};

struct sched_trace;

/* Never fails: if the process cannot be traced, that is said, and its batches have no records. */
struct sched_trace *sched_trace_open(struct sched_tracer *tracer, pid_t pid);
void sched_trace_close(struct sched_tracer *tracer, struct sched_trace *trace);

/* Returns a batch with the records up to now. Without room for them, they are counted as lost. */
struct batch *sched_trace_drain(struct sched_tracer *tracer, struct sched_trace *trace,
                                bool has_room);

uint64_t sched_tracer_lost(const struct sched_tracer *tracer);

/* After the last trace. Warns if records were lost. */
void sched_tracer_close(struct sched_tracer *tracer);
