#include "base/map.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"

#define SMALLEST_CAPACITY 16

void map_release(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

/* Returns the key's entry, or the free one where it belongs. */
static struct map_entry *probe(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t index = hash_word(key) & mask;
    while (map->entries[index].key != key && map->entries[index].key != 0)
        index = (index + 1) & mask;
    return &map->entries[index];
}

static bool is_too_many(size_t count, size_t capacity)
{
    return count * 4 > capacity * 3;
}

void map_reserve(struct map *map, size_t count)
{
    if (!is_too_many(count, map->capacity))
        return;
    struct map_entry *old_entries = map->entries;
    size_t old_capacity = map->capacity;
    while (is_too_many(count, map->capacity))
        map->capacity = map->capacity ? map->capacity * 2 : SMALLEST_CAPACITY;
    map->entries = memory_allocate_resident(map->capacity, sizeof(*map->entries));
    for (size_t i = 0; i < old_capacity; i++)
        if (old_entries[i].key != 0)
            *probe(map, old_entries[i].key) = old_entries[i];
    free(old_entries);
}

uint64_t *map_find(struct map *map, uint64_t key)
{
    if (key == 0)
        return map->has_zero_key ? &map->zero_key_value : NULL;
    if (map->capacity == 0)
        return NULL;
    struct map_entry *entry = probe(map, key);
    return entry->key == key ? &entry->value : NULL;
}

uint64_t *map_insert(struct map *map, uint64_t key)
{
    if (key == 0) {
        map->count += !map->has_zero_key;
        map->has_zero_key = true;
        return &map->zero_key_value;
    }
    if (is_too_many(map->count + 1, map->capacity))
        map_reserve(map, map->count + 1);
    struct map_entry *entry = probe(map, key);
    if (entry->key != key) {
        entry->key = key;
        map->count++;
    }
    return &entry->value;
}

void map_prefetch(const struct map *map, uint64_t key)
{
    if (map->capacity > 0)
        __builtin_prefetch(&map->entries[hash_word(key) & (map->capacity - 1)]);
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_find(map, key))
        return;
    map->count--;
    if (key == 0) {
        map->has_zero_key = false;
        map->zero_key_value = 0;
        return;
    }

    /* A probe stops at the hole, so the entries after it are placed again. */
    size_t mask = map->capacity - 1;
    size_t index = probe(map, key) - map->entries;
    map->entries[index] = (struct map_entry){0};
    for (index = (index + 1) & mask; map->entries[index].key != 0; index = (index + 1) & mask) {
        struct map_entry moved = map->entries[index];
        map->entries[index] = (struct map_entry){0};
        *probe(map, moved.key) = moved;
    }
}
