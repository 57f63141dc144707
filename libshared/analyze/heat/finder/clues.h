/* What the names of frames and threads say about whether a wait or a burst matters. */
#pragma once

#include "analyze/traits.h"

enum clue {
    CLUE_IDLE = 1 << 0,      /* waiting for work */
    CLUE_CONDITION = 1 << 1, /* waiting to be told, which may be for work or for a result */
    CLUE_LOCK = 1 << 2,
    CLUE_WARM_UP = 1 << 3, /* loading and linking code */
    CLUE_LIBRARY = 1 << 4, /* of a function only: the runtime's, and not the program's own */
};

enum party {
    PARTY_PROGRAM,
    PARTY_PAUSE,   /* works only while the program is stopped */
    PARTY_RUNTIME, /* compilers, concurrent collectors, the kernel's idle task */
};

struct clues {
    uint8_t *of_function;
    uint8_t *of_stack;
    uint8_t *party_of_thread;
    const struct traits *traits;
};

void clues_find(const struct profile *profile, const struct traits *traits, struct clues *clues);
void clues_release(struct clues *clues);

static inline enum party clues_party(const struct clues *clues, thread_id thread, stack_id stack)
{
    if (clues->party_of_thread[thread] != PARTY_PROGRAM)
        return clues->party_of_thread[thread];
    return clues->traits->of_stack[stack] & (TRAIT_GC | TRAIT_JIT) ? PARTY_RUNTIME : PARTY_PROGRAM;
}
