/* What the draining thread tells the writing thread of one process's context switches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "wire/shared.h"

/* A batch for this lane is a sched_heading, then sched_records in the order of their times. */
#define SCHED_LANE WIRE_LANE_COUNT
#define SCHED_NAME_SIZE 16
#define SCHED_MAX_THREADS (1 << 16)

/* Times are since the epoch. */
struct sched_heading {
    int64_t start_ns; /* of this process's recording; INT64_MAX during a delay */
    int64_t until_ns; /* no earlier record is still to come */
    bool is_traced;   /* else there are never records, and the watcher's rounds must do */
};

enum sched_record_kind {
    SCHED_GOT_CPU,
    SCHED_WAS_PREEMPTED,
    SCHED_BLOCKED,
    SCHED_WAS_BORN,
    SCHED_WAS_NAMED,
    SCHED_ENDED,
    /* A census from /proc comes first, and again when records were lost. It gives names too. */
    SCHED_FOUND_RUNNING,
    SCHED_FOUND_BLOCKED,
    SCHED_CENSUS_DONE, /* threads that it did not find have ended */
};

struct sched_record {
    int64_t time_ns;
    uint32_t tid;
    uint32_t kind;
    union {
        int64_t latency_ns; /* SCHED_GOT_CPU: since the thread was woken, or 0 */
        uint32_t parent_tid;
        char name[SCHED_NAME_SIZE];
    };
};
