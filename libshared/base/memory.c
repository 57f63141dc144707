#include "base/memory.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SMALLEST_CAPACITY 8
#define SMALLEST_TO_POPULATE (32 * 1024)
#define HUGE_PAGE_SIZE (2 << 20)

static int failure_status = 2;

void memory_set_failure_status(int status)
{
    failure_status = status;
}

void *memory_require(void *allocated)
{
    if (!allocated) {
        fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        exit(failure_status);
    }
    return allocated;
}

void memory_free_variable(void *variable)
{
    free(*(void **)variable);
}

void *memory_allocate(size_t count, size_t size)
{
    return memory_require(calloc(count ? count : 1, size ? size : 1));
}

void *memory_allocate_resident(size_t count, size_t size)
{
    char *bytes = memory_allocate(count, size);
    if (count * size < SMALLEST_TO_POPULATE)
        return bytes;
    size_t lead = (uintptr_t)bytes % getpagesize();
    /* A large table is read at random, and with small pages most reads would also miss the TLB. */
    if (count * size >= HUGE_PAGE_SIZE)
        madvise(bytes - lead, lead + count * size, MADV_HUGEPAGE);
    /* Before Linux 5.14 this fails, and the pages come one by one. */
    madvise(bytes - lead, lead + count * size, MADV_POPULATE_WRITE);
    return bytes;
}

void *memory_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    size_t grown = *capacity < SMALLEST_CAPACITY ? SMALLEST_CAPACITY : *capacity * 2;
    if (grown < needed)
        grown = needed;
    char *moved = memory_require(reallocarray(items, grown, item_size));
    memset(moved + *capacity * item_size, 0, (grown - *capacity) * item_size);
    *capacity = grown;
    return moved;
}

char *memory_vformat(const char *format, va_list arguments)
{
    char *text;
    return memory_require(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);
    return text;
}
