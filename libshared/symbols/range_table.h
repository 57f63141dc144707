/* Address ranges, added in any order and then searched. A zeroed table is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
    uint64_t start;
    uint64_t end;
    uint64_t value;
};

struct range_table {
    struct range *ranges;
    size_t count;
    size_t capacity;
};

void range_table_release(struct range_table *table);
void range_table_add(struct range_table *table, uint64_t start, uint64_t end, uint64_t value);

/* Needed before a search. Ranges with one start keep their order. */
void range_table_sort(struct range_table *table);

/* The last range that starts at or before `address`, wherever it ends; or NULL. */
const struct range *range_table_floor(const struct range_table *table, uint64_t address);

/* The last range that holds `address`, and so the innermost; or NULL. */
const struct range *range_table_find(const struct range_table *table, uint64_t address);
