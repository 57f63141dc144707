/* Shared by the native workloads, which take seconds of CPU time as their first argument. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Keeps a function, and its frame, as written. */
#define OWN_FRAME __attribute__((noinline, used))

static volatile unsigned long sink;

static inline double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin_steps(int steps)
{
    for (int i = 0; i < steps; i++)
        sink++;
}

static inline __attribute__((always_inline)) void spin_for(double seconds)
{
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        spin_steps(100000);
}

static inline void require(int is_true, const char *claim)
{
    if (!is_true) {
        printf("not true: %s\n", claim);
        exit(1);
    }
}

static inline double seconds_asked(int count, char **arguments)
{
    require(count > 1, "the first argument is seconds");
    return strtod(arguments[1], NULL);
}
