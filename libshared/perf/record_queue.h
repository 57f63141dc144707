/*
 * Puts records in order of time. Each CPU has its own ring, so a sample may be read before the
 * mapping that it needs. A round is one pass over all the rings: when it ends, nothing can still
 * arrive that is older than the newest record of the round before. A zeroed queue is empty.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "symbols/range_table.h"

/* Past this the older half is let go, for recordings that do not mark their rounds. */
#define RECORD_QUEUE_MAX_BYTES (128 << 20)

struct record_queue {
    struct error *(*deliver)(void *context, struct text record);
    void *context;

    struct buffer bytes;
    struct buffer spare;
    struct range_table waiting; /* starts at the time; the value is the offset in `bytes` */
    uint64_t newest;
    uint64_t newest_of_last_round;
};

void record_queue_release(struct record_queue *queue);
struct error *record_queue_add(struct record_queue *queue, uint64_t time, struct text record);
struct error *record_queue_end_round(struct record_queue *queue);
struct error *record_queue_drain(struct record_queue *queue);
