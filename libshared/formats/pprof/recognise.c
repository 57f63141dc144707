#include "formats/pprof/recognise.h"

#include "base/memory.h"
#include "formats/pprof/fields.h"
#include "formats/protobuf/codec.h"

static bool is_message_field(uint64_t number)
{
    return (number >= PPROF_SAMPLE_TYPE && number <= PPROF_FUNCTION) || number == PPROF_PERIOD_TYPE;
}

/* Each message but a sample starts with a number, and so with a byte that text does not have. */
static bool looks_like_entry(const struct protobuf_field *field)
{
    struct cursor cursor = cursor_over(field->bytes.data, field->bytes.length);
    struct protobuf_field inner;
    if (!protobuf_take_field(&cursor, &inner) || inner.number > VALUE_TYPE_UNIT ||
        (inner.type != PROTOBUF_VARINT && field->number != PPROF_SAMPLE))
        return false;
    while (protobuf_take_field(&cursor, &inner))
        continue;
    return !cursor.failed;
}

bool pprof_is_profile(struct text head)
{
    struct cursor cursor = cursor_over(head.data, head.length);
    struct protobuf_field field;
    while (protobuf_take_field(&cursor, &field)) {
        bool holds_bytes = is_message_field(field.number) || field.number == PPROF_STRING;
        bool may_be_either = field.number == PPROF_COMMENT || field.number == PPROF_FIELDS_END;
        if (field.number > PPROF_FIELDS_END ||
            (!may_be_either && field.type != (holds_bytes ? PROTOBUF_BYTES : PROTOBUF_VARINT)))
            return false;
        if (is_message_field(field.number) && field.bytes.length > 0)
            return looks_like_entry(&field);
    }
    return false;
}

/* The words 0, 3 and 0, of either width and byte order. */
static bool is_gperftools_cpu(struct text head)
{
    for (size_t width = sizeof(uint32_t); width <= sizeof(uint64_t); width *= 2) {
        char little[3 * sizeof(uint64_t)] = {0};
        char big[3 * sizeof(uint64_t)] = {0};
        little[width] = big[2 * width - 1] = 3;
        if (head.length >= 3 * width &&
            (memcmp(head.data, little, 3 * width) == 0 || memcmp(head.data, big, 3 * width) == 0))
            return true;
    }
    return false;
}

const char *pprof_legacy_format(struct text head)
{
    static const struct {
        const char *start;
        const char *name;
    } TEXT_FORMATS[] = {
        {"heap profile: ", "a legacy text heap profile, from gperftools or Go's debug=1"},
        {"goroutine profile: total ", "a legacy text goroutine profile, from Go's debug=1"},
        {"threadcreate profile: total ", "a legacy text thread profile, from Go's debug=1"},
        {"--- threadz ", "a legacy text thread profile"},
        {"--- heapz ", "a legacy text heap profile"},
        {"--- contention", "a legacy text contention profile"},
        {"--- mutex:", "a legacy text mutex profile"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(TEXT_FORMATS); i++)
        if (text_starts_with(head, TEXT_FORMATS[i].start))
            return TEXT_FORMATS[i].name;
    return is_gperftools_cpu(head) ? "a legacy gperftools CPU profile" : NULL;
}
