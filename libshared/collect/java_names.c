#include "collect/java_names.h"

#include <unistr.h>

#include "base/buffer.h"

#define HALF_SIZE 3
#define HALF_LEAD 0xed
#define LONGEST_CHARACTER 4

static uint16_t half_at(struct text name, size_t offset)
{
    const uint8_t *bytes = (const uint8_t *)name.data + offset;
    if (offset + HALF_SIZE > name.length || bytes[0] != HALF_LEAD)
        return 0;
    return 0xd000 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f);
}

string_id java_names_intern(struct profile *profile, struct text name)
{
    if (!memchr(name.data, HALF_LEAD, name.length))
        return profile_intern_text(profile, name);

    AUTO_BUFFER joined = {0};
    for (size_t offset = 0; offset < name.length;) {
        uint16_t halves[] = {half_at(name, offset), half_at(name, offset + HALF_SIZE)};
        ucs4_t character;
        if (u16_mbtoucr(&character, halves, 2) == 2) {
            joined.length += u8_uctomb((uint8_t *)buffer_reserve(&joined, LONGEST_CHARACTER),
                                       character, LONGEST_CHARACTER);
            offset += 2 * HALF_SIZE;
        } else {
            buffer_append_byte(&joined, name.data[offset++]);
        }
    }
    return profile_intern_text(profile, buffer_text(&joined));
}

struct text java_names_stable_class(struct text class_name)
{
    const char *suffix = memmem(class_name.data, class_name.length, "+0x", 3);
    return suffix ? text_between(class_name.data, suffix) : class_name;
}
