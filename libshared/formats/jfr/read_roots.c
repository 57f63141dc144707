#include "formats/jfr/read_roots.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"

#define FRAMES_IN_STEP 4
#define MAX_STEPS 512
#define MAX_PREFETCHES 32
#define FIRST_HASH 0x243f6a8885a308d3

/* Two runs are taken for the same if all 64 bits agree. */
struct jfr_root {
    uint64_t hash;
    stack_id stack;
};

void jfr_roots_init(struct jfr_roots *roots, size_t size)
{
    *roots = (struct jfr_roots){memory_allocate(size, sizeof(*roots->slots)), size - 1};
}

void jfr_roots_release(struct jfr_roots *roots)
{
    free(roots->slots);
}

static uint64_t hash_step(uint64_t hash, const frame_id *frames)
{
    uint64_t words[2];
    _Static_assert(sizeof(words) == FRAMES_IN_STEP * sizeof(*frames), "a step is two words");
    memcpy(words, frames, sizeof(words));
    return hash_word(hash_word(hash + words[0]) + words[1]);
}

/* What a new stack calls is new too and takes the next ids, so those misses can overlap. */
static void prefetch_callees(const struct profile *profile, stack_id stack, const frame_id *frames,
                             size_t count)
{
    for (size_t i = 0; i < count && i < MAX_PREFETCHES; i++)
        record_table_prefetch(&profile->stacks,
                              &(struct stack){stack + (stack_id)i, frames[count - 1 - i]});
}

stack_id jfr_roots_push(struct jfr_roots *roots, struct profile *profile, stack_id base,
                        const frame_id *frames, size_t depth)
{
    size_t step_count = roots->slots ? depth / FRAMES_IN_STEP : 0;
    step_count = step_count < MAX_STEPS ? step_count : MAX_STEPS;
    uint64_t hashes[MAX_STEPS + 1];
    hashes[0] = hash_word(FIRST_HASH + base);
    for (size_t step = 1; step <= step_count; step++) {
        hashes[step] = hash_step(hashes[step - 1], frames + depth - step * FRAMES_IN_STEP);
        __builtin_prefetch(&roots->slots[hashes[step] & roots->mask]);
    }

    size_t known = step_count;
    while (known > 0 && roots->slots[hashes[known] & roots->mask].hash != hashes[known])
        known--;
    stack_id stack = known > 0 ? roots->slots[hashes[known] & roots->mask].stack : base;

    stack_id first_new = (stack_id)profile->stacks.count;
    for (size_t done = known * FRAMES_IN_STEP; done < depth;) {
        stack = profile_push(profile, stack, frames[depth - ++done]);
        if (stack == first_new)
            prefetch_callees(profile, stack, frames, depth - done);
        size_t step = done / FRAMES_IN_STEP;
        if (done % FRAMES_IN_STEP == 0 && step <= step_count)
            roots->slots[hashes[step] & roots->mask] = (struct jfr_root){hashes[step], stack};
    }
    return stack;
}
