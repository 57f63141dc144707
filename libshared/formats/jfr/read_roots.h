/*
 * JFR spells out every stack in full, though most share all but their last few frames with an
 * earlier one. Interning frame after frame is a chain of cache misses, so this remembers runs of
 * frames from the root by a hash, and interns only what follows the longest known run.
 */
#pragma once

#include "model/profile.h"

/* A zeroed one remembers nothing, and still builds stacks. */
struct jfr_roots {
    struct jfr_root *slots;
    size_t mask;
};

/* `size` is a power of two. */
void jfr_roots_init(struct jfr_roots *roots, size_t size);
void jfr_roots_release(struct jfr_roots *roots);

/* Returns `base` with the frames, which are given from the leaf, pushed on it. */
stack_id jfr_roots_push(struct jfr_roots *roots, struct profile *profile, stack_id base,
                        const frame_id *frames, size_t depth);
