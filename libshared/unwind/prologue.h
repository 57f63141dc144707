/*
 * Works out the frame pointer of a frame that needs it and does not have it. The kernel shows only
 * the sp and the pc of a sleeping thread, and a leaf that leaves the frame pointer alone does not
 * save it. Signal-safe.
 */
#pragma once

#include "unwind/unwind.h"

/* Sets the frame pointer and returns true if the function's code and the stack agree on it. */
bool prologue_find_frame_pointer(const struct cfi_module *module, struct registers *registers);
