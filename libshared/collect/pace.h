/* Decides how often the lanes are drained. Waking up is most of what a calm recording costs. */
#pragma once

#include <stdbool.h>

#include "wire/shared.h"

/* How much the lanes have held of late. */
enum load {
    LOAD_RESTING, /* only what can wait for a flush, and no agent listens for the drains */
    LOAD_CALM,
    LOAD_BUSY,
    LOAD_FLOODED,
    LOAD_COUNT,
};

struct pace {
    int64_t periods_ns[LOAD_COUNT];
};

struct pace pace_choose(const struct wire_settings *settings);

/* What a lane that holds so many bytes is a sign of. */
enum load pace_load_of_lane(const struct wire_settings *settings, size_t size);

/* What to expect of a process that has just arrived. */
enum load pace_load_at_first(const struct wire_settings *settings, bool is_attached);
