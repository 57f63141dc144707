/*
 * The JDK refuses a file whose chunks do not add up to its length, and no system call changes the
 * length and a header together. A kill can also cut a write short, though only between pages. So
 * the file grows by fillers, which are valid chunks with nothing in them, and the segment then
 * takes their place by steps that each change one page, or only bytes that no reader looks at:
 *
 * 1. Append a filler for each page.
 * 2. Make the first filler span them all.
 * 3. Write the segment, but for its front, into the filler's padding.
 * 4. Make the chunk span the filler, which also reads as records that mean nothing.
 * 5. Write the segment's front over the filler's.
 * 6. Point the chunk at its new checkpoint and metadata.
 */
#include "formats/jfr/write_append.h"

#include "formats/jfr/encode.h"

/* Larger pages have no boundaries that these lack. */
#define PAGE_SIZE 4096
/* Room for a filler's header and records, up to the content of its padding. */
#define FRONT_SIZE 160
#define SMALLEST_PADDING 16
#define PADDING_SIZE_BYTES 5

/* A checkpoint with no pools, which every reader steps over. Only its front is appended. */
static void begin_padding(struct buffer *out, size_t size)
{
    for (int i = 1; i < PADDING_SIZE_BYTES; i++, size >>= 7)
        buffer_append_byte(out, (uint8_t)(size | 0x80));
    buffer_append_byte(out, (uint8_t)size);
    buffer_append_byte(out, JFR_RECORD_CHECKPOINT);
}

static void zero_until(struct buffer *out, size_t length)
{
    memset(buffer_reserve(out, length - out->length), 0, length - out->length);
    out->length = length;
}

static bool has_room_for_fronts(uint64_t start, size_t length)
{
    size_t in_page = (start + length) % PAGE_SIZE;
    return length >= FRONT_SIZE && in_page >= FRONT_SIZE && in_page <= PAGE_SIZE - FRONT_SIZE;
}

void jfr_pad_segment(const struct output *output, struct buffer *segment)
{
    if (has_room_for_fronts(output_offset(output), segment->length))
        return;
    size_t length = segment->length + SMALLEST_PADDING;
    while (!has_room_for_fronts(output_offset(output), length))
        length++;
    begin_padding(segment, length - segment->length);
    zero_until(segment, length);
}

static void put_empty_metadata(struct buffer *out)
{
    /* A root with two children. Each is a name's index, a count of attributes and of children. */
    static const uint8_t ELEMENTS[] = {0, 0, 2, 1, 0, 0, 2, 0, 0};
    size_t record = jfr_begin_record(out, JFR_RECORD_METADATA);
    zero_until(out, out->length + 3); /* the time, a duration and the id */
    jfr_put_number(out, 3);
    jfr_put_text(out, text_of("root"));
    jfr_put_text(out, text_of("metadata"));
    jfr_put_text(out, text_of("region"));
    buffer_append(out, ELEMENTS, sizeof(ELEMENTS));
    jfr_end_record(out, record);
}

/* Replaces the buffer's content with the first `length` bytes of a filler of `size`. */
static void make_filler(struct buffer *out, const struct jfr_header *chunk, size_t size,
                        size_t length)
{
    struct jfr_header header = *chunk;
    header.size = size;
    header.duration_ns = 0;
    header.flags = JFR_FLAG_COMPRESSED_INTEGERS | JFR_FLAG_FILLER;
    out->length = 0;
    zero_until(out, JFR_HEADER_SIZE);

    /* As a record, a header has size 'F' and type 'L'. This one of that type makes up the size. */
    _Static_assert(JFR_HEADER_SIZE + 2 == 'F', "the header and two bytes read as one record");
    jfr_end_record(out, jfr_begin_record(out, 'L'));
    header.metadata = out->length;
    put_empty_metadata(out);

    header.last_checkpoint = out->length;
    size_t checkpoint = jfr_begin_record(out, JFR_RECORD_CHECKPOINT);
    zero_until(out, out->length + 5); /* the time, a duration, a link, flags and a count */
    jfr_end_record(out, checkpoint);

    begin_padding(out, size - out->length);
    zero_until(out, length);
    jfr_header_encode(&header, (uint8_t *)out->data);
}

void jfr_rewrite_header(struct output *output, uint64_t offset, const struct jfr_header *header)
{
    uint8_t bytes[JFR_HEADER_SIZE];
    jfr_header_encode(header, bytes);
    output_rewrite(output, offset, bytes, sizeof(bytes));
}

void jfr_append_safely(struct output *output, struct text segment, uint64_t chunk_offset,
                       const struct jfr_header *before, const struct jfr_header *after)
{
    uint64_t start = output_offset(output);
    uint64_t end = start + segment.length;
    AUTO_BUFFER filler = {0};
    for (uint64_t at = start; at < end; at += filler.length) {
        size_t room = PAGE_SIZE - at % PAGE_SIZE;
        size_t size = end - at < room ? end - at : room;
        make_filler(&filler, after, size, size);
        output_write(output, filler.data, size);
    }
    output_undo_if_failed(output, start);

    make_filler(&filler, after, segment.length, FRONT_SIZE);
    output_rewrite(output, start, filler.data, FRONT_SIZE);
    struct text rest = text_after(segment, FRONT_SIZE);
    output_rewrite(output, start + FRONT_SIZE, rest.data, rest.length);
    if (before->size != 0) {
        struct jfr_header spanning = *before;
        spanning.size = after->size;
        jfr_rewrite_header(output, chunk_offset, &spanning);
    }
    output_rewrite(output, start, segment.data, FRONT_SIZE);
    if (before->size != 0)
        jfr_rewrite_header(output, chunk_offset, after);
}
