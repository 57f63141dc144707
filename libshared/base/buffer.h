/* A growing run of bytes. A zeroed buffer is empty and ready for use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

struct buffer {
    char *data;
    size_t length;
    size_t capacity;
};

#define AUTO_BUFFER __attribute__((cleanup(buffer_release))) struct buffer
void buffer_release(struct buffer *buffer);

void buffer_grow(struct buffer *buffer, size_t extra);

/* Returns room for `extra` bytes at the end. The caller adds what it used to `length`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (buffer->capacity - buffer->length <= extra)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->length;
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length == 0)
        return;
    memcpy(buffer_reserve(buffer, length), bytes, length);
    buffer->length += length;
}

static inline void buffer_append_byte(struct buffer *buffer, uint8_t byte)
{
    *buffer_reserve(buffer, 1) = (char)byte;
    buffer->length++;
}

static inline void buffer_append_text(struct buffer *buffer, struct text text)
{
    buffer_append(buffer, text.data, text.length);
}

static inline void buffer_append_string(struct buffer *buffer, const char *string)
{
    buffer_append(buffer, string, strlen(string));
}

void buffer_append_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The content, followed by a NUL. It lasts until the buffer changes. */
struct text buffer_text(struct buffer *buffer);
