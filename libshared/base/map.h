/* A hash map from any 64-bit key to a 64-bit value. A zeroed map is empty and ready for use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    uint64_t value;
};

struct map {
    struct map_entry *entries; /* key 0 marks a free entry */
    size_t capacity;
    size_t count;
    bool has_zero_key;
    uint64_t zero_key_value;
};

#define AUTO_MAP __attribute__((cleanup(map_release))) struct map

/* Leaves the map empty and usable. */
void map_release(struct map *map);

/* Makes room for `count` keys in all, which spares the map growing step by step. */
void map_reserve(struct map *map, size_t count);

/* Returns the key's value, or NULL. Pointers to values last until the next insertion. */
uint64_t *map_find(struct map *map, uint64_t key);

/* Returns the key's value, which is zero if the key is new. */
uint64_t *map_insert(struct map *map, uint64_t key) __attribute__((returns_nonnull));

/* A hint that the key will be found or inserted soon. */
void map_prefetch(const struct map *map, uint64_t key);

/* Does nothing for an absent key. Other entries may move. */
void map_remove(struct map *map, uint64_t key);
