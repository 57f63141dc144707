/* perf-PID.map, where a JIT compiler lists its code: "START SIZE name", in hexadecimal. */
#pragma once

#include "base/arena.h"
#include "symbols/range_table.h"

#define JIT_MAP_MAX_LINE 65536

struct jit_map {
    struct range_table code;
    struct arena names;
};

/* Takes over `descriptor`. With -1 the map is empty. */
void jit_map_read(struct jit_map *map, int descriptor);
void jit_map_release(struct jit_map *map);

/* Returns NULL if nothing is listed there. Where code was replaced, the later line wins. */
const char *jit_map_find(const struct jit_map *map, uint64_t address);
