/*
 * Random access to one chunk at a time, in little memory. A chunk's constants may follow the events
 * that use them, so it must be at hand whole: a file is mapped, and a large chunk from a pipe or a
 * compressed file is copied to an unnamed temporary file first.
 */
#pragma once

#include "base/input.h"

struct jfr_source;

struct jfr_source *jfr_source_create(struct input *input);
void jfr_source_destroy(struct jfr_source *source);

/* True for a plain file, in which a later view may find more bytes or changed ones. */
bool jfr_source_can_grow(const struct jfr_source *source);

/*
 * Shows `length` bytes, or all that are left, until the next view. `offset` never goes back, unless
 * the source can grow.
 */
struct error *jfr_source_view(struct jfr_source *source, uint64_t offset, uint64_t length,
                              struct text *view);

/* Counts bytes of the view as read, and now and then gives their memory back. They stay valid. */
void jfr_source_advance(struct jfr_source *source, size_t length);

/* True if the file became shorter under a view, which has read as zeros since. */
bool jfr_source_has_shrunk(const struct jfr_source *source);
