/* Where in a stack the program's own code ends, and that of its runtime begins. */
#pragma once

#include "model/profile.h"

/* How much a function says about why a thread waits. */
enum code_rank {
    RANK_SYSTEM, /* the kernel, the C and C++ libraries, and whatever only carries out a wait */
    RANK_JVM,
    RANK_JDK,
    RANK_PROGRAM,
};

enum code_rank own_code_rank(const struct profile *profile, frame_id frame);

/* True for a function such as futex_wait or Unsafe.park, which does nothing but wait. */
bool own_code_only_waits(const struct profile *profile, frame_id frame);

/* Returns the innermost frame of the highest rank, or 0 for STACK_NONE. */
frame_id own_code_frame(const struct profile *profile, stack_id stack);
