/* The calling thread's perf event, and the kernel stacks that it records. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it is closed. */
struct perf_clock {
    bool is_open;
    int descriptor;
    uint64_t id;
    struct perf_event_mmap_page *ring; /* NULL without kernel stacks */
};

enum perf_opening {
    PERF_OPENED,
    PERF_OVER_BUDGET,
    PERF_REFUSED,
};

/* Descriptors are the program's to use. We take a small share, half of it for proven threads. */
enum perf_opening perf_clock_open(struct perf_clock *clock, int64_t period_ns, bool is_proven_busy);
void perf_clock_disable(const struct perf_clock *clock);
void perf_clock_close(struct perf_clock *clock);
void perf_clock_forget_after_fork(struct perf_clock *clock);

/* False once the program has closed our descriptor, and perhaps opened its own in that place. */
bool perf_clock_is_intact(const struct perf_clock *clock);

/* Starts a new period. The clock must be intact. */
void perf_clock_set_period(const struct perf_clock *clock, int64_t period_ns);

/* A hint that its stacks are about to be read. */
void perf_clock_prefetch(const struct perf_clock *clock);

/* A long system call can hold several, since its signal waits for it to return. */
size_t perf_clock_count_stacks(const struct perf_clock *clock);

/* Takes the oldest stack, innermost address first, and returns its depth. */
size_t perf_clock_take_stack(struct perf_clock *clock, uint64_t *addresses, size_t capacity);
void perf_clock_discard_stacks(struct perf_clock *clock);
