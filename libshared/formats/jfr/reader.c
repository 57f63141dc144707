/*
 * Reads chunk after chunk, each afresh: its producer, ids and clock may differ from the last one's.
 * A chunk is passed over four times, for its records, its constants, its settings and its events.
 * Only the second does much work.
 */
#include "formats/jfr/reader.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/message.h"
#include "formats/jfr/read_events.h"
#include "formats/jfr/read_layout.h"
#include "formats/jfr/read_stacks.h"
#include "symbols/symbolizer.h"

#define SEARCH_SIZE (1 << 20)
#define MAX_WARNINGS 20
/* The JVM's mark on a header that it is halfway through rewriting. */
#define GENERATION_IN_FLUX 0xff

struct jfr_reader {
    const char *name;
    struct input *input;
    bool follows;
    bool is_stopped; /* by the user, while following */
    struct jfr_source *source;
    struct jfr_pools pools;
    struct jfr_layout layout;
    struct jfr_event_reader events;

    uint64_t offset; /* of the chunk */
    struct jfr_header header;
    size_t done; /* of the chunk's bytes; 0 before its first reading */

    uint64_t warning_count;
    struct error *unusable; /* why the first chunk that looked whole could not be read */
};

static void __attribute__((format(printf, 2, 3)))
warn(struct jfr_reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = memory_vformat(format, arguments);
    va_end(arguments);
    if (++reader->warning_count <= MAX_WARNINGS)
        message_damage("%s: %s", reader->name, text);
    else if (reader->warning_count == MAX_WARNINGS + 1)
        message_damage("%s: there is more damage, not listed", reader->name);
}

static struct error *in_chunk(const struct jfr_reader *reader, struct error *error)
{
    return error_wrap(error, "%s: the JFR chunk at offset %" PRIu64, reader->name, reader->offset);
}

static bool is_finished(const struct jfr_header *header)
{
    return header->size > JFR_HEADER_SIZE && header->metadata != 0 && header->last_checkpoint != 0;
}

static bool read_metadata_at(struct jfr_reader *reader, uint64_t offset)
{
    struct cursor records = jfr_cursor_at(reader->pools.chunk, offset);
    struct jfr_record record;
    if (offset < JFR_HEADER_SIZE || !jfr_take_record(&records, &record) ||
        record.type != JFR_RECORD_METADATA ||
        !jfr_pools_read_metadata(&reader->pools, record.fields))
        return false;
    jfr_event_reader_start(&reader->events, &reader->header);
    return true;
}

/* Returns the first fault, having kept all that could be read. */
static struct error *read_checkpoints(struct jfr_reader *reader)
{
    struct error *error = NULL;
    for (size_t i = 0; i < reader->layout.checkpoint_count; i++) {
        struct cursor records = jfr_cursor_at(reader->pools.chunk, reader->layout.checkpoints[i]);
        struct jfr_record record;
        if (jfr_take_record(&records, &record))
            error = error_first(error, jfr_pools_add_checkpoint(&reader->pools, record.fields));
    }
    return error;
}

/* async-profiler's constants are all in one last record, and its start is worth having. */
static void read_cut_checkpoint(struct jfr_reader *reader)
{
    struct cursor fields = jfr_cursor_at(reader->pools.chunk, reader->layout.end);
    size_t available = cursor_remaining(&fields);
    if (jfr_take_number(&fields) > available && jfr_take_number(&fields) == JFR_RECORD_CHECKPOINT)
        error_destroy(jfr_pools_add_checkpoint(&reader->pools, fields));
}

/* Looks for the chunk's true end, and leaves `pools.chunk` at that. */
static void find_records(struct jfr_reader *reader, size_t start)
{
    struct jfr_pools *pools = &reader->pools;
    jfr_layout_find(&reader->layout, reader->source, pools->chunk, start);
    if (reader->layout.ends_at_filler && pools->chunk.length == reader->header.size)
        pools->chunk.length = reader->header.size = reader->layout.end;
    pools->is_damaged = !is_finished(&reader->header) || reader->layout.end != reader->header.size;
    if (!pools->is_damaged)
        return;
    /* Another recording may have been joined to the cut one. */
    size_t next_header = jfr_find_header(pools->chunk, start);
    if (next_header < pools->chunk.length) {
        pools->chunk.length = next_header;
        jfr_layout_find(&reader->layout, reader->source, pools->chunk, start);
    }
    jfr_layout_follow_links(&reader->layout, pools->chunk, reader->header.last_checkpoint);
}

static void warn_of_damage(struct jfr_reader *reader, const char *cause, bool has_metadata)
{
    struct jfr_event_reader *events = &reader->events;
    uint64_t end = reader->offset + reader->pools.chunk.length;
    uint64_t stop = reader->offset + reader->layout.end;
    AUTO_BUFFER text = {0};
    if (!is_finished(&reader->header))
        buffer_append_format(&text, "was never finished, and ends at offset %" PRIu64, end);
    else if (reader->pools.chunk.length < reader->header.size)
        buffer_append_format(&text, "is cut short at offset %" PRIu64, end);
    else if (stop < end)
        buffer_append_format(&text, "has a damaged record at offset %" PRIu64, stop);
    else
        buffer_append_format(&text, "is damaged: %s", cause ? cause : "an event is malformed");

    if (!has_metadata)
        buffer_append_string(&text, "; without its metadata, all of it is lost");
    else if (reader->layout.end != reader->header.size)
        buffer_append_format(&text, "; events from offset %" PRIu64 " to its end are lost", stop);
    if (events->malformed_events > 0)
        buffer_append_format(&text, "; %" PRIu64 " malformed events are left out",
                             events->malformed_events);
    if (events->lost_stacks > 0)
        buffer_append_format(&text, "; %" PRIu64 " events lost their stacks and count as %s",
                             events->lost_stacks, JFR_NO_STACK);
    warn(reader, "the JFR chunk at offset %" PRIu64 " %s", reader->offset, buffer_text(&text).data);
    events->lost_stacks = events->malformed_events = 0;
}

static void cover_chunk_time(struct jfr_reader *reader)
{
    /* Our own facts know better: their times need not count from the epoch. */
    bool has_facts = reader->events.settings.next_update > 0 || reader->done == reader->header.size;
    if (has_facts && jfr_class_named(&reader->pools.metadata, JFR_RECORDING_CLASS))
        return;
    const struct jfr_header *header = &reader->header;
    int64_t end_ns;
    if (header->start_ns > 0 && header->duration_ns >= 0 &&
        !__builtin_add_overflow(header->start_ns, header->duration_ns, &end_ns))
        profile_cover_time(reader->pools.profile, header->start_ns, end_ns, true);
}

static struct error *read_events(struct jfr_reader *reader, size_t start)
{
    struct text whole = {reader->pools.chunk.data, reader->layout.end};
    struct cursor records = jfr_cursor_at(whole, start);
    read_cut_checkpoint(reader);
    struct error *error = jfr_read_stacks(&reader->pools);
    if (!error)
        error = jfr_survey_events(&reader->events, records);
    if (error)
        return in_chunk(reader, error);
    cover_chunk_time(reader);
    return jfr_send_events(&reader->events, records);
}

/* A whole chunk that makes no sense is an error, unless other chunks turn out to hold events. */
static bool hold_back_fault(struct jfr_reader *reader, struct error *fault)
{
    if (reader->events.has_sent || reader->pools.is_damaged)
        return false;
    reader->unusable = error_first(reader->unusable, in_chunk(reader, fault));
    return true;
}

/* Reads the chunk from `done` on, and moves that to its end. */
static struct error *read_chunk(struct jfr_reader *reader)
{
    const struct jfr_header *header = &reader->header;
    struct jfr_pools *pools = &reader->pools;
    if (is_finished(header) && header->size > JFR_MAX_CHUNK_SIZE)
        return in_chunk(reader, error_create("its size of %" PRIu64 " bytes is past the limit of "
                                             "4 GiB",
                                             header->size));
    uint64_t size = is_finished(header) ? header->size : JFR_MAX_CHUNK_SIZE;
    struct error *error = jfr_source_view(reader->source, reader->offset, size, &pools->chunk);
    if (error)
        return error;

    /* New metadata in a growing chunk replaces the classes, and their pools with them. */
    size_t start = reader->done ? reader->done : JFR_HEADER_SIZE;
    find_records(reader, start);
    bool has_metadata = reader->done != 0 && reader->layout.metadata == 0;
    if (reader->done != 0 && !has_metadata)
        find_records(reader, JFR_HEADER_SIZE);
    /* The header can lag behind the last metadata record, or lead past damage to a later one. */
    bool header_is_later = header->metadata > reader->layout.metadata;
    has_metadata = has_metadata ||
                   (header_is_later && read_metadata_at(reader, header->metadata)) ||
                   read_metadata_at(reader, reader->layout.metadata) ||
                   read_metadata_at(reader, header->metadata);
    reader->done = pools->chunk.length > start ? pools->chunk.length : start;

    struct error *fault = has_metadata
                              ? read_checkpoints(reader)
                              : error_create("its metadata is malformed, or past the limit of "
                                             "%d MiB or %d classes",
                                             JFR_MAX_METADATA_SIZE >> 20, JFR_MAX_CLASSES);
    if (fault && hold_back_fault(reader, fault))
        return NULL;
    pools->is_damaged |= fault != NULL;
    if (has_metadata)
        error = read_events(reader, start);
    if (!error && (pools->is_damaged || reader->events.malformed_events > 0))
        warn_of_damage(reader, fault ? error_message(fault) : NULL, has_metadata);
    error_destroy(fault);
    return error;
}

/* Moves past bytes that are not a chunk, to the next header or the end. */
static struct error *skip_to_header(struct jfr_reader *reader)
{
    uint64_t start = reader->offset;
    struct text bytes;
    for (size_t from = 1;; from = 0) {
        struct error *error = jfr_source_view(reader->source, reader->offset, SEARCH_SIZE, &bytes);
        if (error)
            return error;
        size_t found = jfr_find_header(bytes, from);
        bool is_over = found < bytes.length || bytes.length < SEARCH_SIZE;
        reader->offset += is_over ? found : SEARCH_SIZE - JFR_HEADER_SIZE;
        if (is_over)
            break;
    }
    warn(reader,
         "the %" PRIu64 " bytes from offset %" PRIu64 " to offset %" PRIu64
         " are not a whole JFR chunk, and are skipped",
         reader->offset - start, start, reader->offset);
    return NULL;
}

static bool read_header(struct jfr_reader *reader, uint64_t offset, struct jfr_header *header)
{
    struct text bytes;
    struct error *error = jfr_source_view(reader->source, offset, JFR_HEADER_SIZE, &bytes);
    bool is_read = !error && jfr_header_decode(bytes, header);
    error_destroy(error);
    return is_read;
}

/* Reads what a file's chunk gains, until the next chunk begins or the recording ends. */
static struct error *follow_chunk(struct jfr_reader *reader)
{
    struct jfr_header *header = &reader->header;
    for (; !reader->is_stopped; reader->is_stopped = !input_wait_for_growth(reader->input)) {
        /* In this order, since a writer is done with a chunk before it begins the next. */
        struct jfr_header next;
        bool has_next = reader->done != 0 &&
                        read_header(reader, reader->offset + reader->done, &next) &&
                        !(next.flags & JFR_FLAG_FILLER);
        if (!read_header(reader, reader->offset, header))
            return error_create("%s: the recording was replaced while it was followed",
                                reader->name);
        if (!is_finished(header) || header->generation == GENERATION_IN_FLUX)
            continue;

        struct text last_byte;
        uint64_t end = reader->offset + header->size;
        struct error *error = jfr_source_view(reader->source, end - 1, 1, &last_byte);
        if (!error && header->size > reader->done && last_byte.length > 0) {
            error = read_chunk(reader);
            has_next = !error && read_header(reader, reader->offset + reader->done, &next) &&
                       reader->done < header->size;
        }
        if (error || has_next || (header->flags & JFR_FLAG_FINAL_CHUNK && reader->done != 0))
            return error;
    }
    return NULL;
}

static struct error *check_version(const struct jfr_reader *reader, struct text bytes)
{
    struct cursor cursor = jfr_cursor_at(bytes, sizeof(JFR_MAGIC));
    unsigned major = __builtin_bswap16(cursor_u16(&cursor));
    unsigned minor = __builtin_bswap16(cursor_u16(&cursor));
    if (cursor.failed || major == 1 || major == 2)
        return NULL;
    return error_create("%s: JFR format %u.%u%s is not supported, only 1.0 to 2.1%s", reader->name,
                        major, minor, major == 0 ? ", from Oracle JDK 7 or 8," : "",
                        major == 0 ? "; open it in JDK Mission Control" : "");
}

static struct error *read_chunks(struct jfr_reader *reader)
{
    for (;;) {
        struct text bytes;
        struct error *error =
            jfr_source_view(reader->source, reader->offset, JFR_HEADER_SIZE, &bytes);
        if (!error && reader->offset == 0)
            error = check_version(reader, bytes);
        if (error || bytes.length == 0)
            return error;

        reader->done = 0;
        struct jfr_header *header = &reader->header;
        if (!jfr_header_decode(bytes, header) || (header->major != 1 && header->major != 2))
            error = skip_to_header(reader);
        else if (reader->follows)
            error = follow_chunk(reader);
        else
            error = read_chunk(reader);
        if (error || reader->is_stopped)
            return error;
        reader->offset += reader->done;
    }
}

static struct error *read_jfr(const struct read_request *request)
{
    struct jfr_reader reader = {
        .name = input_name(request->input),
        .input = request->input,
        .source = jfr_source_create(request->input),
        .pools = {.profile = request->profile, .drops_lines = request->may_drop_lines},
        .events = {.pools = &reader.pools, .sink = request->sink},
    };
    reader.pools.source = reader.source;
    reader.follows = request->follow && jfr_source_can_grow(reader.source);
    if (request->symbol_path)
        reader.pools.symbolizer = symbolizer_create(request->profile, request->symbol_path);

    struct error *error = read_chunks(&reader);
    if (jfr_source_has_shrunk(reader.source))
        error = error_first(error_create("%s: was emptied while it was being read", reader.name),
                            error);
    if (reader.unusable && reader.events.has_sent) {
        message_damage("%s; such chunks are left out", error_message(reader.unusable));
        error_destroy(reader.unusable);
    } else {
        error = error_first(error, reader.unusable);
    }

    if (reader.pools.symbolizer)
        symbolizer_destroy(reader.pools.symbolizer);
    jfr_event_reader_release(&reader.events);
    jfr_layout_release(&reader.layout);
    jfr_pools_clear(&reader.pools);
    jfr_source_destroy(reader.source);
    return error;
}

/* Also for a file that is cut inside its magic number. */
static bool recognises_jfr(struct text head)
{
    size_t length = head.length < sizeof(JFR_MAGIC) ? head.length : sizeof(JFR_MAGIC);
    return memcmp(head.data, JFR_MAGIC, length) == 0;
}

const struct reader JFR_READER = {"JFR", recognises_jfr, read_jfr};
