/* Tries out, on a child of our own, what the seccomp filters that a command inherits would do. */
#pragma once

#include <stdint.h>

/* The number of our filters if a thread may ask for short turns under them, or else 0. */
uint32_t filter_trial_count_harmless(void);
