/* Moves a wait for a lock from the thread that waited to those that held the lock. */
#pragma once

#include "model/event.h"

#define MARKER_UNKNOWN_HOLDER "[unknown holder]"

/* True for waits. Those that name no holder go under MARKER_UNKNOWN_HOLDER. */
bool holders_apply_to(const struct event_type *type);

/* Sends an event for each holder, with its thread, its stack and its share of the amounts. */
struct error *holders_split(struct profile *profile, const struct event *wait,
                            struct event_sink *sink);
