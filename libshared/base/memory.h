/*
 * Allocation that never returns NULL: when memory runs out, the tool says so and exits with its
 * failure status. Results are released with free(). The agent uses none of this.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Frees a pointer variable when it leaves scope. */
#define AUTO_FREE __attribute__((cleanup(memory_free_variable)))
void memory_free_variable(void *variable);

/* Returns zeroed memory. */
void *memory_allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/*
 * The same, for an array that will be used all over. Its pages come at once, where otherwise each
 * would fault at its first read and again at its first write.
 */
void *memory_allocate_resident(size_t count, size_t size) __attribute__((returns_nonnull));

/*
 * Returns `items`, moved if need be, with room for `needed` items. Capacity grows by doubling,
 * and new items are zeroed.
 */
void *memory_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *memory_vformat(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* For results of other libraries' allocators. */
void *memory_require(void *allocated) __attribute__((returns_nonnull));

/* The exit status for running out of memory; 2 until it is set. */
void memory_set_failure_status(int status);
