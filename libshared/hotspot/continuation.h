/*
 * Virtual threads. One that resumes thaws only its innermost frames; the last of them returns to a
 * barrier, and the rest lie frozen in the heap.
 */
#pragma once

#include "hotspot/frame.h"

bool continuation_is_barrier(const struct java_walker *walker, uintptr_t pc);

/* From a frame at the barrier, adds the frozen frames and steps to the carrier's. */
bool continuation_walk(struct java_walker *walker, struct frame *frame);
