#include "formats/pstats/marshal.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* On a type's code: later values may refer to this one by its number. */
#define FLAG_REFERENCED 0x80
#define BITS_IN_LONG_DIGIT 15
#define MAX_LONG_DIGITS 8
#define MAX_DEPTH 8

struct value_list {
    const struct marshal_value **values;
    size_t count;
    size_t capacity;
};

struct parser {
    struct cursor *cursor;
    struct arena *arena;
    struct value_list referenced;
    struct value_list interned; /* Python 2 numbers its interned strings instead */
    size_t whole_size;
};

static const struct marshal_value NONE = {.type = MARSHAL_NONE};

static const struct marshal_value *take_value(struct parser *parser, int depth);

static void append(struct value_list *list, const struct marshal_value *value)
{
    list->values = memory_reserve(list->values, &list->capacity, list->count + 1, sizeof(void *));
    list->values[list->count++] = value;
}

static const struct marshal_value *look_up(struct parser *parser, const struct value_list *list)
{
    uint32_t index = cursor_u32(parser->cursor);
    if (index < list->count)
        return list->values[index];
    cursor_fail(parser->cursor);
    return &NONE;
}

static double take_long(struct cursor *cursor)
{
    int64_t signed_count = (int32_t)cursor_u32(cursor);
    if (llabs(signed_count) > MAX_LONG_DIGITS)
        cursor_fail(cursor);
    double number = 0;
    for (int i = 0; i < llabs(signed_count) && !cursor->failed; i++)
        number += ldexp(cursor_u16(cursor), BITS_IN_LONG_DIGIT * i);
    return signed_count < 0 ? -number : number;
}

static void keep_items(struct parser *parser, struct value_list *items, struct marshal_value *value)
{
    value->count = items->count;
    value->items = arena_allocate(parser->arena, items->count * sizeof(void *));
    for (size_t i = 0; i < items->count; i++)
        value->items[i] = items->values[i];
    free(items->values);
}

static void take_tuple(struct parser *parser, uint32_t count, int depth,
                       struct marshal_value *value)
{
    struct value_list items = {0};
    while (items.count < count && !parser->cursor->failed)
        append(&items, take_value(parser, depth + 1));
    keep_items(parser, &items, value);
    value->type = MARSHAL_TUPLE;
}

static void take_pairs(struct parser *parser, int depth, struct marshal_value *value)
{
    struct cursor *cursor = parser->cursor;
    struct value_list items = {0};
    while (cursor_remaining(cursor) > 0 && *cursor->position != '0') {
        const struct marshal_value *key = take_value(parser, depth + 1);
        const struct marshal_value *item = take_value(parser, depth + 1);
        if (cursor->failed)
            break;
        append(&items, key);
        append(&items, item);
        if (depth == 0)
            parser->whole_size = cursor_offset(cursor);
    }
    cursor_u8(cursor);
    keep_items(parser, &items, value);
    value->type = MARSHAL_DICTIONARY;
}

static void take_content(struct parser *parser, char code, int depth, struct marshal_value *value)
{
    struct cursor *cursor = parser->cursor;
    if (code == 'i' || code == 'I' || code == 'l' || code == 'g') {
        uint64_t bits = code == 'I' || code == 'g' ? cursor_u64(cursor) : 0;
        if (code == 'g')
            memcpy(&value->number, &bits, sizeof(bits));
        else if (code == 'I')
            value->number = (double)(int64_t)bits;
        else
            value->number = code == 'i' ? (int32_t)cursor_u32(cursor) : take_long(cursor);
        value->type = MARSHAL_NUMBER;
    } else if (code != '\0' && strchr("zZaAstu", code)) {
        bool is_short = code == 'z' || code == 'Z';
        value->string = cursor_take(cursor, is_short ? cursor_u8(cursor) : cursor_u32(cursor));
        value->type = MARSHAL_STRING;
        if (code == 't')
            append(&parser->interned, value);
    } else if (code == '(' || code == ')') {
        take_tuple(parser, code == ')' ? cursor_u8(cursor) : cursor_u32(cursor), depth, value);
    } else if (code == '{') {
        take_pairs(parser, depth, value);
    } else if (code != 'N') {
        cursor_fail(cursor);
    }
}

static const struct marshal_value *take_value(struct parser *parser, int depth)
{
    if (depth > MAX_DEPTH)
        cursor_fail(parser->cursor);
    uint8_t byte = cursor_u8(parser->cursor);
    char code = (char)(byte & ~FLAG_REFERENCED);
    if (code == 'r' || code == 'R')
        return look_up(parser, code == 'r' ? &parser->referenced : &parser->interned);

    struct marshal_value *value = arena_allocate(parser->arena, sizeof(*value));
    if (byte & FLAG_REFERENCED)
        append(&parser->referenced, value);
    take_content(parser, code, depth, value);
    return value;
}

const struct marshal_value *marshal_take_dictionary(struct cursor *cursor, struct arena *arena,
                                                    size_t *whole_size)
{
    struct parser parser = {.cursor = cursor, .arena = arena};
    const struct marshal_value *value = take_value(&parser, 0);
    free(parser.referenced.values);
    free(parser.interned.values);
    *whole_size = parser.whole_size;
    return value->type == MARSHAL_DICTIONARY ? value : &NONE;
}

bool marshal_stopped_at_code(const struct cursor *cursor)
{
    /* With the flag, so that a file cut after the letter is not taken for one. */
    return cursor_offset(cursor) > 0 && cursor->position[-1] == ('c' | FLAG_REFERENCED);
}
