#include "symbols/range_table.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

#define DIGIT_BITS 8
#define DIGIT_VALUES (1U << DIGIT_BITS)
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

static void sort_by_digit(const struct range *from, struct range *to, size_t count, unsigned shift)
{
    size_t places[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].start >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].start >> shift) % DIGIT_VALUES]++] = from[i];
}

/* A radix sort: it is stable, and a launch waits several times longer for qsort() on libjvm.so. */
void range_table_sort(struct range_table *table)
{
    uint64_t varying_bits = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < table->count; i++) {
        varying_bits |= table->ranges[i].start ^ table->ranges[0].start;
        is_sorted &= table->ranges[i - 1].start <= table->ranges[i].start;
    }
    if (is_sorted)
        return;

    struct range *spare = memory_allocate(table->count, sizeof(*spare));
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying_bits >> shift) % DIGIT_VALUES == 0)
            continue;
        struct range *unsorted = table->ranges;
        sort_by_digit(unsorted, spare, table->count, shift);
        table->ranges = spare;
        spare = unsorted;
    }
    table->capacity = table->count;
    free(spare);
}

const struct range *range_table_floor(const struct range_table *table, uint64_t address)
{
    if (table->count == 0 || table->ranges[0].start > address)
        return NULL;
    const struct range *range = table->ranges;
    for (size_t count = table->count; count > 1; count -= count / 2)
        if (range[count / 2].start <= address)
            range += count / 2;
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
