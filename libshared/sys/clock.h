/* The system's clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Returns 0 for a clock that is gone, such as that of a process that has ended. */
static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}
