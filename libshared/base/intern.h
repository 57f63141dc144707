/*
 * Tables that give each distinct value a small dense id, in order of first sight. Id 0 is always
 * the empty value: the empty string, or the record of all zeros.
 */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"

struct intern_index {
    struct intern_slot *slots;
    size_t capacity;
    size_t count;
};

struct string_table {
    struct text *strings; /* by id; each is followed by a NUL and never moves */
    size_t count;
    size_t capacity;
    struct intern_index index;
    struct arena arena;
    size_t text_bytes;
};

void string_table_init(struct string_table *table);
void string_table_release(struct string_table *table);
uint32_t string_table_intern(struct string_table *table, struct text text);

/* Records are compared as bytes, so they must have no padding. Their size is a multiple of 4. */
struct record_table {
    void *records; /* by id; moves when the table grows */
    size_t count;
    size_t capacity;
    size_t record_size;
    struct intern_index index;
};

void record_table_init(struct record_table *table, size_t record_size);
void record_table_release(struct record_table *table);
uint32_t record_table_intern(struct record_table *table, const void *record);
/* A hint that the record will be interned soon. */
void record_table_prefetch(const struct record_table *table, const void *record);

struct tree_node {
    uint32_t parent; /* always a smaller id, but for the root's */
    uint32_t label;
};

/*
 * The nodes of a tree that is built path by path. Most nodes directly follow their parent, and are
 * found there with no hashing; only the others are in the index.
 */
struct tree_table {
    struct tree_node *nodes; /* by id; moves when the table grows */
    size_t count;
    size_t capacity;
    struct intern_index index;
};

void tree_table_init(struct tree_table *table);
void tree_table_release(struct tree_table *table);
uint32_t tree_table_intern(struct tree_table *table, uint32_t parent, uint32_t label);
