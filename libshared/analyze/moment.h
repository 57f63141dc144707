/* A point in a recording, as --from and --to give it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum moment_kind {
    MOMENT_NONE,
    MOMENT_AFTER_START,
    MOMENT_BEFORE_END,
    MOMENT_OF_DAY,
    MOMENT_SINCE_EPOCH,
};

struct moment {
    enum moment_kind kind;
    int64_t nanoseconds;
    bool is_utc; /* MOMENT_OF_DAY */
};

/* "1.5s", "-10s", "1500" (milliseconds), "14:03:20.5", "2024-05-01T14:03:20Z" or epoch millis. */
struct error *moment_parse(const char *string, struct moment *moment);

static inline bool moment_needs_calendar(const struct moment *moment)
{
    return moment->kind == MOMENT_OF_DAY || moment->kind == MOMENT_SINCE_EPOCH;
}

/* Places it on the clock of a recording that runs from `start_ns` to `end_ns`. */
int64_t moment_resolve(const struct moment *moment, int64_t start_ns, int64_t end_ns,
                       int64_t otherwise);
