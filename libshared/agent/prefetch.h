/*
 * Between samples the program pushes our tables out of the processor's caches, and a walk would
 * then wait for one miss after another. This asks for the first lines together, so that they
 * arrive while the handler makes its system calls. Signal-safe.
 */
#pragma once

#include "agent/lanes.h"
#include "agent/threads.h"

/* What the handler reads before it has a lane. `thread` may be NULL. */
void prefetch_for_signal(const struct thread *thread);

/* It reads none of the program's memory, so faults need not be allowed yet. */
void prefetch_for_walk(const struct lane *lane, const struct jvm_thread *thread,
                       const struct registers *registers);
