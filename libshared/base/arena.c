#include "base/arena.h"

#include <stdlib.h>

#include "base/memory.h"

#define BLOCK_SIZE (64 * 1024)
#define ALIGNMENT 8

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

void arena_release(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->used = 0;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->newest || size > arena->newest->size - arena->used) {
        size_t block_size = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        struct arena_block *block = memory_allocate(1, sizeof(*block) + block_size);
        block->older = arena->newest;
        block->size = block_size;
        arena->newest = block;
        arena->used = 0;
    }
    void *allocated = arena->newest->bytes + arena->used;
    arena->used += size;
    return allocated;
}

struct text arena_copy(struct arena *arena, struct text text)
{
    char *copy = arena_allocate(arena, text.length + 1);
    if (text.length > 0)
        memcpy(copy, text.data, text.length);
    return (struct text){copy, text.length};
}
