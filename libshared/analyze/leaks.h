/* Pairs native allocations with their frees, in whatever order the events come. */
#pragma once

#include "base/map.h"
#include "model/event.h"

/* Set `profile`, and zero the rest. */
struct leaks {
    const struct profile *profile;
    struct map last_change; /* by process and address */
};

void leaks_release(struct leaks *leaks);

/* Takes every event first; leaks_was_freed() answers afterwards. */
void leaks_add(struct leaks *leaks, const struct event *event);
bool leaks_was_freed(struct leaks *leaks, const struct event *allocation);
