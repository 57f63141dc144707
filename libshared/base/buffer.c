#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

#define SMALLEST_CAPACITY 64

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t needed = buffer->length + extra + 1;
    size_t doubled = buffer->capacity ? buffer->capacity * 2 : SMALLEST_CAPACITY;
    buffer->capacity = needed > doubled ? needed : doubled;
    buffer->data = memory_require(realloc(buffer->data, buffer->capacity));
}

void buffer_append_format(struct buffer *buffer, const char *format, ...)
{
    size_t room = SMALLEST_CAPACITY;
    for (;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer_reserve(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length <= room) {
            buffer->length += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

struct text buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return (struct text){buffer->data, buffer->length};
}
