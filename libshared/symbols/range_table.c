#include "symbols/range_table.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/sort.h"

/* How many ranges inside another a search looks past. */
#define MAX_NESTED 64

void range_table_release(struct range_table *table)
{
    free(table->ranges);
    *table = (struct range_table){0};
}

void range_table_add(struct range_table *table, uint64_t start, uint64_t end, uint64_t value)
{
    if (table->count == table->capacity) {
        /* Not zeroed, so that spare capacity is never touched. */
        table->capacity = table->capacity * 2 + 16;
        table->ranges =
            memory_require(reallocarray(table->ranges, table->capacity, sizeof(struct range)));
    }
    table->ranges[table->count++] = (struct range){start, end, value};
}

void range_table_sort(struct range_table *table)
{
    sort_by_key(table->ranges, table->count, sizeof(*table->ranges));
}

const struct range *range_table_floor(const struct range_table *table, uint64_t address)
{
    if (table->count == 0 || table->ranges[0].start > address)
        return NULL;
    const struct range *range = table->ranges;
    for (size_t count = table->count; count > 1; count -= count / 2) {
        /* Either may be the next to be read, and a large table is seldom in the caches. */
        __builtin_prefetch(&range[count / 4]);
        __builtin_prefetch(&range[count / 2 + count / 4]);
        if (range[count / 2].start <= address)
            range += count / 2;
    }
    return range;
}

const struct range *range_table_find(const struct range_table *table, uint64_t address)
{
    const struct range *range = range_table_floor(table, address);
    for (unsigned passed = 0; range && passed < MAX_NESTED; passed++, range--) {
        if (address < range->end)
            return range;
        if (range == table->ranges)
            break;
    }
    return NULL;
}
