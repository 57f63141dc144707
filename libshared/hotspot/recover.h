/*
 * Steps out of a frame that may not be whole: one that was interrupted, or that made a call which
 * the JVM does not describe. It may be in a prologue, an epilogue, an adapter or a stub. We run its
 * code forward in the emulator until the frame is whole or gone, so no rule here depends on the
 * instructions that one release generates.
 */
#pragma once

#include "hotspot/walk.h"

enum recovery {
    RECOVERY_FAILED,
    RECOVERY_WHOLE_CALLER, /* the caller is stopped at a Java call */
    RECOVERY_CALLER,       /* the caller may need recovering too, or be native */
};

/* Adds the frame to the stack, and leaves its caller in `registers`. */
enum recovery recover_frame(struct java_walker *walker, struct registers *registers);
