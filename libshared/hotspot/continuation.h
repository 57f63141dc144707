/*
 * Virtual threads. One that resumes thaws only its innermost frames; the last of them returns to a
 * barrier, and the rest lie frozen in the heap.
 */
#pragma once

#include "hotspot/frame.h"

bool continuation_is_barrier(const struct java_walker *walker, uintptr_t pc);

/* If `blob` holds the stubs that thaw frames, returns the address of a barrier; else 0. */
uintptr_t continuation_barrier_in(const struct java_walker *walker, uintptr_t blob);

/* From a frame at the barrier, adds the frozen frames and steps to the carrier's. */
bool continuation_walk(struct java_walker *walker, struct frame *frame);
