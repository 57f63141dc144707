/* A view of bytes that someone else owns. Users' names may hold NUL or invalid UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct text {
    const char *data;
    size_t length;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline bool text_equals(struct text text, const char *string)
{
    return text.length == strlen(string) && memcmp(text.data, string, text.length) == 0;
}

static inline bool text_starts_with(struct text text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.length >= length && memcmp(text.data, prefix, length) == 0;
}

static inline bool text_ends_with(struct text text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text.length >= length && memcmp(text.data + text.length - length, suffix, length) == 0;
}

static inline bool text_same(struct text one, struct text other)
{
    return one.length == other.length && memcmp(one.data, other.data, one.length) == 0;
}

static inline bool text_contains(struct text text, const char *part)
{
    return memmem(text.data, text.length, part, strlen(part)) != NULL;
}

/* Orders by bytes, so in the same way in every locale. */
static inline int text_compare(struct text one, struct text other)
{
    int order = memcmp(one.data, other.data, one.length < other.length ? one.length : other.length);
    return order ? order : (one.length > other.length) - (one.length < other.length);
}

/* `count` must not exceed the length. */
static inline struct text text_after(struct text text, size_t count)
{
    return (struct text){text.data + count, text.length - count};
}

static inline struct text text_between(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

static inline const char *text_end(struct text text)
{
    return text.data + text.length;
}

static inline bool text_is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

static inline struct text text_trim(struct text text)
{
    while (text.length > 0 && text_is_blank(text.data[0]))
        text = text_after(text, 1);
    while (text.length > 0 && text_is_blank(text.data[text.length - 1]))
        text.length--;
    return text;
}

/* Returns the text before the first separator, and leaves `rest` after it. */
static inline struct text text_split(struct text *rest, char separator)
{
    const char *found = memchr(rest->data, separator, rest->length);
    struct text first = found ? text_between(rest->data, found) : *rest;
    *rest = text_after(*rest, first.length + (found != NULL));
    return first;
}

/* The text after the last separator, or all of it. */
static inline struct text text_after_last(struct text text, char separator)
{
    const char *found = memrchr(text.data, separator, text.length);
    return found ? text_between(found + 1, text_end(text)) : text;
}
