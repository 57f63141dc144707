/* Turns "root;caller;leaf" into stacks of a profile. */
#pragma once

#include "base/buffer.h"
#include "base/input.h"
#include "model/profile.h"

#define COLLAPSED_MAX_DEPTH 1000000

/* Set `profile` and `input`, and zero the rest. */
struct collapsed_stacks {
    struct profile *profile;
    const struct input *input;
    frame_id *frame_of_spelling; /* by string id */
    size_t spelling_capacity;

    /* Files are mostly sorted, so a line shares most of its frames with the one before. */
    struct buffer previous;
    struct collapsed_level *levels;
    size_t depth;
    size_t level_capacity;
};

void collapsed_stacks_release(struct collapsed_stacks *stacks);

/* Empty names are left out. */
struct error *collapsed_parse_stack(struct collapsed_stacks *stacks, struct text frames,
                                    stack_id *stack);
stack_id collapsed_push(struct collapsed_stacks *stacks, stack_id caller, struct text spelling);

/* The thread that a root such as "[main tid=7]" names in the stack parsed last, or 0. */
thread_id collapsed_thread(const struct collapsed_stacks *stacks);
