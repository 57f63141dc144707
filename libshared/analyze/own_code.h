/* Where in a stack the program's own code ends, and that of its runtime begins. */
#pragma once

#include "model/profile.h"

/*
 * Returns the innermost frame that is not the JDK's, the C or C++ library's or the kernel's.
 * Failing that, the innermost Java frame that is no part of a lock, or else the innermost of all.
 * Returns 0 for STACK_NONE.
 */
frame_id own_code_frame(const struct profile *profile, stack_id stack);
