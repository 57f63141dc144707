#include "formats/jfr/read_object.h"

/* Metadata can describe a class that holds itself. */
#define MAX_NESTING 16

/* Far above any real amount, and low enough for sums to stay finite. */
#define MAX_AMOUNT 1e100

static uint64_t take_field(struct cursor *cursor, const struct jfr_field *field,
                           enum jfr_encoding encoding, int depth);

static uint64_t bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof(bits));
    return bits;
}

static uint64_t take_float(struct cursor *cursor)
{
    uint32_t bits = __builtin_bswap32(cursor_u32(cursor));
    float number;
    memcpy(&number, &bits, sizeof(number));
    return bits_of(number);
}

static enum jfr_encoding element_encoding(const struct jfr_field *field)
{
    if (field->is_key)
        return ENCODING_NUMBER;
    return field->class ? field->class->encoding : ENCODING_UNDECLARED;
}

static void skip_array(struct cursor *cursor, const struct jfr_field *field, int depth)
{
    enum jfr_encoding encoding = element_encoding(field);
    uint64_t count = jfr_take_number(cursor);
    if (count > cursor_remaining(cursor))
        cursor_fail(cursor);
    else if (encoding == ENCODING_FIELDS && field->class->has_only_numbers)
        jfr_skip_numbers(cursor, count * field->class->field_count);
    else
        for (; count > 0 && !cursor->failed; count--)
            take_field(cursor, field, encoding, depth);
}

static void skip_fields(struct cursor *cursor, const struct jfr_class *class, int depth)
{
    /* Every value must take a byte, or a few bytes could describe endless work. */
    if (depth > MAX_NESTING || class->field_count == 0)
        cursor_fail(cursor);
    for (size_t i = 0; i < class->field_count && !cursor->failed; i++)
        take_field(cursor, &class->fields[i], class->fields[i].encoding, depth + 1);
}

static uint64_t take_field(struct cursor *cursor, const struct jfr_field *field,
                           enum jfr_encoding encoding, int depth)
{
    uint64_t offset = cursor_offset(cursor);
    switch (encoding) {
    case ENCODING_NUMBER:
        return jfr_take_number(cursor);
    case ENCODING_BYTE:
        return cursor_u8(cursor);
    case ENCODING_FLOAT:
        return take_float(cursor);
    case ENCODING_DOUBLE:
        return __builtin_bswap64(cursor_u64(cursor));
    case ENCODING_STRING:
        jfr_skip_string(cursor);
        break;
    case ENCODING_FIELDS:
        skip_fields(cursor, field->class, depth);
        break;
    case ENCODING_ARRAY:
        skip_array(cursor, field, depth);
        break;
    case ENCODING_UNDECLARED:
        cursor_fail(cursor);
        break;
    }
    return offset;
}

uint64_t jfr_take_field(struct cursor *cursor, const struct jfr_field *field)
{
    return take_field(cursor, field, field->encoding, 0);
}

void jfr_take_object(struct cursor *cursor, const struct jfr_class *class,
                     struct jfr_object *object)
{
    object->class = class;
    const struct jfr_field *end = class->fields + class->field_count;
    for (const struct jfr_field *field = class->fields; field < end && !cursor->failed; field++)
        object->values[field->name] = field->encoding == ENCODING_NUMBER
                                          ? jfr_take_number(cursor)
                                          : take_field(cursor, field, field->encoding, 0);
    if (cursor->failed)
        memset(object->values, 0, sizeof(object->values));
}

void jfr_skip_value(struct cursor *cursor, const struct jfr_class *class)
{
    if (class->encoding == ENCODING_FIELDS)
        skip_fields(cursor, class, 0);
    else
        jfr_take_field(cursor, &(struct jfr_field){.encoding = class->encoding});
}

double jfr_amount(const struct jfr_object *object, enum jfr_field_name name)
{
    const struct jfr_field *field = object->class->named[name];
    double amount = (double)(int64_t)jfr_integer(object, name);
    if (field && (field->encoding == ENCODING_FLOAT || field->encoding == ENCODING_DOUBLE))
        memcpy(&amount, &object->values[name], sizeof(amount));
    return amount > 0 && amount < MAX_AMOUNT ? amount : 0;
}
