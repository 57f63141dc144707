#include "symbols/jit_map.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

/* How many earlier ranges are searched for a newer one that also holds the address. */
#define MAX_OVERLAPS 64

struct jit_symbol {
    size_t order;
    char name[];
};

static void add_line(struct jit_map *map, const char *line)
{
    char *after_start;
    char *after_size;
    uint64_t start = strtoull(line, &after_start, 16);
    uint64_t size = strtoull(after_start, &after_size, 16);
    struct text name = text_trim((struct text){after_size, strcspn(after_size, "\n")});
    if (after_size == after_start || !text_is_blank(*after_size) || name.length == 0)
        return;
    struct jit_symbol *symbol = arena_allocate(&map->names, sizeof(*symbol) + name.length + 1);
    symbol->order = map->code.count;
    memcpy(symbol->name, name.data, name.length);
    range_table_add(&map->code, start, start + size, (uintptr_t)symbol);
}

void jit_map_read(struct jit_map *map, int descriptor)
{
    *map = (struct jit_map){0};
    if (descriptor < 0)
        return;
    FILE *file = memory_require(fdopen(descriptor, "r"));
    AUTO_FREE char *line = memory_allocate(JIT_MAP_MAX_LINE, 1);
    for (bool starts_line = true; fgets_unlocked(line, JIT_MAP_MAX_LINE, file);) {
        if (starts_line)
            add_line(map, line);
        starts_line = strchr(line, '\n') != NULL;
    }
    fclose(file);
    range_table_sort(&map->code);
}

void jit_map_release(struct jit_map *map)
{
    range_table_release(&map->code);
    arena_release(&map->names);
}

const char *jit_map_find(const struct jit_map *map, uint64_t address)
{
    const struct range *last = range_table_floor(&map->code, address);
    size_t count = last ? last - map->code.ranges + 1 : 0;
    const struct jit_symbol *newest = NULL;
    for (size_t back = 0; back < count && back < MAX_OVERLAPS; back++) {
        const struct range *range = last - back;
        const struct jit_symbol *symbol = (const struct jit_symbol *)range->value;
        if (address < range->end && (!newest || symbol->order > newest->order))
            newest = symbol;
    }
    return newest ? newest->name : NULL;
}
