/* Turns the records of one process image into events. The records are not trusted. */
#pragma once

#include <sys/types.h>

#include "collect/queue.h"
#include "collect/tallies.h"

/*
 * Call this while the process waits for its handshake. Each batch holds whole records of one lane.
 * A lane that makes no sense is ignored from then on.
 */
struct source *stream_create(pid_t pid, struct tallies *tallies);

/*
 * Whether a lane's batch means the same if it is decoded only at the next flush. One that names a
 * library or generated code does not, since the files that explain those may go or change.
 */
bool stream_batch_can_wait(const struct batch *batch);
