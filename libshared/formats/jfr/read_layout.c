#include "formats/jfr/read_layout.h"

#include <stdlib.h>

#include "base/memory.h"
#include "formats/jfr/decode.h"

static void add_checkpoint(struct jfr_layout *layout, size_t offset)
{
    layout->checkpoints = memory_reserve(layout->checkpoints, &layout->checkpoint_capacity,
                                         layout->checkpoint_count + 1, sizeof(uint32_t));
    layout->checkpoints[layout->checkpoint_count++] = (uint32_t)offset;
}

static bool decode_header(struct text bytes, struct jfr_header *header)
{
    return jfr_header_decode(bytes, header) && (header->major == 1 || header->major == 2) &&
           header->minor <= UINT8_MAX;
}

void jfr_layout_find(struct jfr_layout *layout, struct jfr_source *source, struct text chunk,
                     size_t start)
{
    layout->metadata = 0;
    layout->ends_at_filler = false;
    layout->checkpoint_count = 0;
    struct cursor records = jfr_cursor_at(chunk, start);
    struct jfr_record record;
    for (layout->end = cursor_offset(&records); jfr_take_record(&records, &record);
         layout->end = cursor_offset(&records)) {
        /* A header also reads as a record, of size 'F' and type 'L'. */
        struct jfr_header header;
        if (record.type == 'L' && decode_header(text_after(chunk, layout->end), &header)) {
            layout->ends_at_filler = header.flags & JFR_FLAG_FILLER;
            break;
        }
        if (record.type == JFR_RECORD_METADATA)
            layout->metadata = layout->end;
        else if (record.type == JFR_RECORD_CHECKPOINT)
            add_checkpoint(layout, layout->end);
        jfr_source_advance(source, cursor_offset(&records) - layout->end);
    }
}

void jfr_layout_follow_links(struct jfr_layout *layout, struct text chunk, uint64_t last)
{
    for (uint64_t offset = last; offset > layout->end;) {
        struct cursor records = jfr_cursor_at(chunk, offset);
        struct jfr_record record;
        if (!jfr_take_record(&records, &record) || record.type != JFR_RECORD_CHECKPOINT)
            return;
        add_checkpoint(layout, offset);
        /* Each ends before the next begins, so no byte is read twice. */
        chunk.length = offset;
        jfr_skip_numbers(&record.fields, 2);
        offset += jfr_take_number(&record.fields);
    }
}

void jfr_layout_release(struct jfr_layout *layout)
{
    free(layout->checkpoints);
}

size_t jfr_find_header(struct text bytes, size_t start)
{
    /* Since 14, the JDK keeps copies of the header in a pool: a count, a key and a length. */
    static const char BEFORE_A_COPY[] = {1, 1, JFR_HEADER_SIZE, 0};
    for (size_t at = start; at < bytes.length; at++) {
        const char *found =
            memmem(bytes.data + at, bytes.length - at, JFR_MAGIC, sizeof(JFR_MAGIC));
        if (!found)
            break;
        at = (size_t)(found - bytes.data);
        struct jfr_header header;
        if (decode_header(text_after(bytes, at), &header) &&
            !text_ends_with(text_between(bytes.data, found), BEFORE_A_COPY))
            return at;
    }
    return bytes.length;
}
