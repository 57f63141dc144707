#include "formats/jfr/read_stacks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "formats/jfr/read_frames.h"
#include "formats/jfr/read_roots.h"
#include "formats/jfr/reader.h"

#define CACHE_LINE_SIZE 64
#define READ_AHEAD 2048
#define SMALL_KEYS_FOR_EACH_STACK 4
#define LARGEST_CACHE (1 << 17)
#define CHUNK_BYTES_FOR_EACH_CACHED_FRAME 64

struct decoded_frame {
    frame_id frame;
    uint32_t size; /* in the recording, with all of its callers */
};

/* A stack as the recording has it. */
struct encoded_stack {
    uint64_t key;
    size_t offset;
    const struct jfr_field *field; /* of the frames */
    struct cursor frames;          /* at the leaf */
    size_t size;                   /* of the frames */
    size_t depth;
    bool is_truncated;
    struct jfr_endings *endings; /* or NULL */
};

struct stack_reader {
    struct jfr_pools *pools;
    struct jfr_frame_cache cache;
    struct jfr_roots roots;
    struct decoded_frame *frames; /* of one stack, from the leaf */
    size_t frame_count;
    size_t frame_capacity;
    uint64_t refused_depth;
};

/* Spares the frames a second pass where `end`, that of the field, is known. */
static void skip_frames(struct stack_reader *reader, struct cursor *cursor, size_t end,
                        struct encoded_stack *encoded)
{
    encoded->frames = *cursor;
    encoded->depth = jfr_take_number(&encoded->frames);
    if (encoded->depth > JFR_MAX_STACK_DEPTH) {
        reader->refused_depth = encoded->depth;
        cursor_fail(cursor);
    }
    if (end >= cursor_offset(&encoded->frames))
        cursor_take(cursor, end - cursor_offset(cursor));
    else
        jfr_take_field(cursor, encoded->field);
    encoded->size = cursor->position - encoded->frames.position;
}

/* `end` is the offset after the stack, or 0 if that is not known. */
static void skip_stack(struct stack_reader *reader, struct cursor *cursor,
                       const struct jfr_class *class, size_t end, struct encoded_stack *encoded)
{
    encoded->depth = 0;
    encoded->is_truncated = false;
    for (size_t i = 0; i < class->field_count; i++) {
        const struct jfr_field *field = &class->fields[i];
        if (field->name == FIELD_FRAMES && field->encoding == ENCODING_ARRAY &&
            field->class->encoding == ENCODING_FIELDS) {
            encoded->field = field;
            skip_frames(reader, cursor, i + 1 == class->field_count ? end : 0, encoded);
        } else if (jfr_take_field(cursor, field) && field->name == FIELD_TRUNCATED) {
            encoded->is_truncated = true;
        }
    }
}

/* Decodes frames until only `root` is left, and returns it; or else all, and returns none. */
static struct jfr_root decode_frames(struct stack_reader *reader,
                                     const struct encoded_stack *encoded, struct jfr_root root)
{
    if (encoded->depth > reader->frame_capacity)
        reader->frames = memory_reserve(reader->frames, &reader->frame_capacity, encoded->depth,
                                        sizeof(*reader->frames));
    struct cursor cursor = encoded->frames;
    const uint8_t *end = cursor.position + encoded->size;
    for (reader->frame_count = 0; reader->frame_count < encoded->depth; reader->frame_count++) {
        uint32_t size = end - cursor.position;
        if (size == root.size && reader->frame_count + root.depth == encoded->depth)
            return root;
        reader->frames[reader->frame_count] = (struct decoded_frame){
            jfr_take_frame(reader->pools, &reader->cache, &cursor, encoded->field), size};
    }
    return (struct jfr_root){0};
}

static bool is_marker(const struct profile *profile, frame_id frame, const char *name)
{
    const struct function *function =
        profile_function(profile, profile_frame(profile, frame)->function);
    return function->language == LANGUAGE_MARKER &&
           text_equals(profile_text(profile, function->name), name);
}

/* Returns `root` with the decoded frames pushed on it. */
static stack_id build_stack(struct stack_reader *reader, const struct encoded_stack *encoded,
                            struct jfr_root root)
{
    struct profile *profile = reader->pools->profile;
    const struct decoded_frame *frames = reader->frames;
    size_t count = reader->frame_count;
    if (root.depth == 0) {
        if (count == 1 && is_marker(profile, frames[0].frame, JFR_NO_STACK))
            return STACK_NONE;
        if (encoded->is_truncated && !is_marker(profile, frames[count - 1].frame, MARKER_TRUNCATED))
            root.stack =
                profile_push(profile, STACK_NONE, profile_marker(profile, MARKER_TRUNCATED));
    }
    while (count-- > 0) {
        if (encoded->endings)
            jfr_roots_offer(&reader->roots, encoded->endings, &root, frames[count].size);
        root.stack = profile_push(profile, root.stack, frames[count].frame);
        root.depth++;
        root.size = frames[count].size;
    }
    return root.stack;
}

/* Returns false if some of the stack was lost. */
static bool decode_stack(struct stack_reader *reader, const struct encoded_stack *encoded,
                         stack_id *stack)
{
    struct jfr_pools *pools = reader->pools;
    *stack = STACK_NONE;
    if (encoded->depth == 0)
        return true;
    struct jfr_root root = {0};
    if (encoded->endings)
        root = jfr_roots_find(&reader->roots, encoded->endings);
    __builtin_prefetch(profile_stack(pools->profile, root.stack + 1));
    uint64_t misses = pools->miss_count;
    root = decode_frames(reader, encoded, root);
    if (pools->is_damaged && pools->miss_count != misses)
        return false;
    *stack = build_stack(reader, encoded, root);
    return true;
}

/* Returns NULL unless the key is one of those that need no hashing. */
static uint32_t *small_key_entry(const struct jfr_pools *pools, const struct jfr_class *class,
                                 uint64_t key)
{
    const struct jfr_small_keys *keys = &pools->small_stack_keys;
    return class == keys->class && key < keys->limit ? &keys->ids_plus_one[key] : NULL;
}

/* The first definition of a key stands, as it does for the JDK. */
static void define_key(struct jfr_pools *pools, struct jfr_class *class, uint64_t key,
                       stack_id stack, size_t offset)
{
    uint32_t *small = small_key_entry(pools, class, key);
    if (small) {
        *small = *small ?: stack + 1;
        return;
    }
    uint64_t *entry = map_insert(&class->pool, key);
    *entry = *entry ?: (uint64_t)stack << JFR_ENTRY_ID_SHIFT | offset;
}

/* Returns false if the stack is unusable. */
static bool look_ahead(struct stack_reader *reader, struct cursor *cursor,
                       const struct jfr_class *class, size_t end, struct encoded_stack *encoded)
{
    encoded->key = jfr_take_number(cursor);
    encoded->offset = cursor_offset(cursor);
    skip_stack(reader, cursor, class, end, encoded);
    if (cursor->failed || encoded->depth == 0)
        return !cursor->failed;
    struct text frames = {(const char *)encoded->frames.position, encoded->size};
    for (size_t at = 0; at < frames.length; at += CACHE_LINE_SIZE)
        __builtin_prefetch(frames.data + at + READ_AHEAD);
    uint64_t kind = (uintptr_t)encoded->field + encoded->is_truncated;
    jfr_roots_prepare(&reader->roots, frames, kind, encoded->endings);
    jfr_prefetch_frames(&reader->cache, encoded->frames);
    jfr_source_advance(reader->pools->source, cursor_offset(cursor) - encoded->offset);
    return true;
}

/* Most of the time would go on cache misses, so each stack is looked at a turn before its own. */
static void read_run(struct stack_reader *reader, const struct jfr_run *run, const uint32_t *ends)
{
    struct jfr_endings endings[2];
    struct encoded_stack stacks[2] = {{.endings = &endings[0]}, {.endings = &endings[1]}};
    struct cursor cursor = jfr_cursor_at(reader->pools->chunk, run->offset);
    bool has_next = look_ahead(reader, &cursor, run->class, ends[0], &stacks[0]);
    for (uint64_t next = 1; has_next; next++) {
        has_next = next < run->count &&
                   look_ahead(reader, &cursor, run->class, ends[next], &stacks[next % 2]);
        const struct encoded_stack *encoded = &stacks[(next - 1) % 2];
        stack_id stack;
        if (decode_stack(reader, encoded, &stack))
            define_key(reader->pools, run->class, encoded->key, stack, encoded->offset);
    }
}

/* Writers count their stacks up from 1, or name each by its slot in a hash table. */
static void prepare_small_keys(struct jfr_pools *pools)
{
    struct jfr_small_keys *keys = &pools->small_stack_keys;
    keys->class = pools->stack_runs[0].class;
    keys->limit = SMALL_KEYS_FOR_EACH_STACK * pools->stack_count;
    keys->ids_plus_one = memory_allocate_resident(keys->limit, sizeof(*keys->ids_plus_one));
}

struct error *jfr_read_stacks(struct jfr_pools *pools)
{
    if (pools->stack_run_count == 0)
        return NULL;
    if (!pools->small_stack_keys.class)
        prepare_small_keys(pools);
    size_t cache_size = 1;
    while (cache_size < LARGEST_CACHE &&
           cache_size * CHUNK_BYTES_FOR_EACH_CACHED_FRAME < pools->chunk.length)
        cache_size *= 2;
    struct stack_reader reader = {.pools = pools};
    jfr_frame_cache_init(&reader.cache, cache_size);
    jfr_roots_init(&reader.roots, cache_size);
    for (size_t i = 0, done = 0; i < pools->stack_run_count; done += pools->stack_runs[i++].count) {
        if (pools->stack_runs[i].count > 0)
            read_run(&reader, &pools->stack_runs[i], pools->stack_ends + done);
    }
    pools->stack_run_count = pools->stack_count = 0;
    jfr_frame_cache_release(&reader.cache);
    jfr_roots_release(&reader.roots);
    free(reader.frames);
    if (reader.refused_depth == 0)
        return NULL;
    return error_create("a stack has %" PRIu64 " frames, more than the limit of %d",
                        reader.refused_depth, JFR_MAX_STACK_DEPTH);
}

void jfr_prefetch_stack(const struct jfr_pools *pools, const struct jfr_object *event)
{
    const struct jfr_field *field = event->class->named[FIELD_STACK_TRACE];
    if (field)
        __builtin_prefetch(small_key_entry(pools, field->class, event->values[FIELD_STACK_TRACE]));
}

stack_id jfr_stack(struct jfr_pools *pools, const struct jfr_object *event)
{
    const struct jfr_field *field = event->class->named[FIELD_STACK_TRACE];
    if (!field || field->encoding == ENCODING_ARRAY)
        return STACK_NONE;
    uint64_t value = event->values[FIELD_STACK_TRACE];
    if (field->is_key) {
        const uint32_t *small = small_key_entry(pools, field->class, value);
        if (small && *small)
            return *small - 1;
        const uint64_t *entry = jfr_pools_find(pools, field->class, value, TABLE_STACKS);
        return entry ? *entry >> JFR_ENTRY_ID_SHIFT : STACK_NONE;
    }

    /* The format allows a stack in the event itself, though no JVM writes one so. */
    struct stack_reader reader = {.pools = pools};
    struct cursor cursor = jfr_cursor_at(pools->chunk, value);
    stack_id stack = STACK_NONE;
    struct encoded_stack encoded = {0};
    skip_stack(&reader, &cursor, field->class, 0, &encoded);
    if (!cursor.failed)
        decode_stack(&reader, &encoded, &stack);
    free(reader.frames);
    return stack;
}
