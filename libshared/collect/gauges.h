/*
 * Reads every recorded process's gauges once a second. That has a thread of its own, so that a slow
 * output delays no reading, and a process whose memory will not answer delays no sample.
 */
#pragma once

#include <sys/types.h>

#include "collect/queue.h"

struct gauges;

/* Readings go to `queue`. */
struct gauges *gauges_create(struct queue *queue);

/* Sends nothing more, and frees all. Call it before the queue closes. Accepts NULL. */
void gauges_destroy(struct gauges *gauges);

/* These are for the draining thread. When a round is due, add its processes and start it. */
bool gauges_are_due(const struct gauges *gauges);
int64_t gauges_next_round_ns(const struct gauges *gauges);
void gauges_add(struct gauges *gauges, pid_t pid);
void gauges_start_round(struct gauges *gauges);
