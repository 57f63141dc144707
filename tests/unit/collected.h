/* Reads a profile and spells out all that it holds, so that tests can compare text. */
#pragma once

#include "base/buffer.h"
#include "model/event.h"

struct collected {
    struct profile_facts facts; /* its string ids are no longer valid */
    char *events;               /* a line for each */
    char *stacks;               /* the same, as "root;leaf samples weight" */
    char *messages;             /* the warnings and the error */
    size_t count;
    bool failed;
};

struct collected collect_bytes(struct text bytes);
struct collected collect_file(const char *path);

#define AUTO_COLLECTED __attribute__((cleanup(collected_release))) struct collected
void collected_release(struct collected *collected);

/* Appends the event's line. */
void spell_event(struct buffer *out, const struct profile *profile, const struct event *event);

/* Replaces the buffer's content. */
void load_file(struct buffer *out, const char *path);
