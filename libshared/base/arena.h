/* Many small allocations that end together. A zeroed arena is empty and ready for use. */
#pragma once

#include <stddef.h>

#include "base/text.h"

struct arena {
    struct arena_block *newest;
    size_t used;
};

void arena_release(struct arena *arena);

/* Returns zeroed memory, aligned for pointers and 64-bit numbers, that never moves. */
void *arena_allocate(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* The copy is followed by a NUL. */
struct text arena_copy(struct arena *arena, struct text text);
