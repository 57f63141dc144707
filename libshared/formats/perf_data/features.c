#include "formats/perf_data/features.h"

#define BUILD_ID_SIZE 20
#define BUILD_ID_HAS_SIZE (1U << 15)

struct perf_event_attr perf_attributes_from(struct text bytes)
{
    struct perf_event_attr attributes = {0};
    memcpy(&attributes, bytes.data,
           bytes.length < sizeof(attributes) ? bytes.length : sizeof(attributes));
    return attributes;
}

bool perf_build_id_read(struct perf_session *session, struct text record)
{
    uint16_t misc = perf_record_header(record).misc;
    struct cursor body = perf_record_body(record);
    cursor_u32(&body); /* the pid of a guest machine */
    struct text build_id = cursor_take(&body, BUILD_ID_SIZE);
    uint8_t size = (uint8_t)cursor_u32(&body);
    struct text path = perf_take_string(&body, cursor_remaining(&body));
    if ((misc & BUILD_ID_HAS_SIZE) && size < build_id.length)
        build_id.length = size;

    uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (!body.failed && (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER))
        binaries_add_build_id(perf_session_binaries(session), path, build_id,
                              mode == PERF_RECORD_MISC_KERNEL);
    return !body.failed;
}

static bool read_build_ids(struct perf_session *session, struct text records)
{
    while (records.length >= sizeof(struct perf_event_header)) {
        size_t size = perf_record_header(records).size;
        if (size < sizeof(struct perf_event_header) || size > records.length ||
            !perf_build_id_read(session, (struct text){records.data, size}))
            return false;
        records = text_after(records, size);
    }
    return true;
}

static struct text take_counted_string(struct cursor *cursor)
{
    return perf_take_string(cursor, cursor_u32(cursor));
}

static void read_event_names(struct perf_session *session, struct cursor *cursor)
{
    uint32_t count = cursor_u32(cursor);
    uint32_t attributes_size = cursor_u32(cursor);
    for (uint32_t number = 0; number < count && !cursor->failed; number++) {
        cursor_take(cursor, attributes_size);
        uint64_t id_count = cursor_u32(cursor);
        struct text name = take_counted_string(cursor);
        struct text ids = cursor_take(cursor, id_count * sizeof(uint64_t));
        size_t by_id =
            ids.length > 0 ? perf_session_event_number(session, perf_word(ids, 0)) : SIZE_MAX;
        perf_session_name_event(session, by_id == SIZE_MAX ? number : by_id, name);
    }
}

bool perf_feature_is_read(uint64_t feature)
{
    return feature == FEATURE_BUILD_IDS || feature == FEATURE_OS_RELEASE ||
           feature == FEATURE_EVENT_DESCRIPTIONS;
}

bool perf_feature_read(struct perf_session *session, uint64_t feature, struct text content)
{
    struct cursor cursor = cursor_over(content.data, content.length);
    if (feature == FEATURE_BUILD_IDS)
        return read_build_ids(session, content);
    if (feature == FEATURE_OS_RELEASE)
        binaries_set_release(perf_session_binaries(session), take_counted_string(&cursor));
    if (feature == FEATURE_EVENT_DESCRIPTIONS)
        read_event_names(session, &cursor);
    return !cursor.failed;
}
