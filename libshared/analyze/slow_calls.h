/* The times during which each thread was inside a slow traced call, for --latency. */
#pragma once

#include "model/event.h"

/* Set `profile` and `threshold_ns`, and zero the rest. */
struct slow_calls {
    const struct profile *profile;
    uint64_t threshold_ns;
    struct slow_call *calls;
    size_t count;
    size_t capacity;
};

void slow_calls_release(struct slow_calls *slow);

/* Takes every event; then sort once, and ask. */
void slow_calls_add(struct slow_calls *slow, const struct event *event);
void slow_calls_sort(struct slow_calls *slow);
bool slow_calls_cover(const struct slow_calls *slow, const struct event *event);
