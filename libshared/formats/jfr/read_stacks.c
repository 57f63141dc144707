#include "formats/jfr/read_stacks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "formats/jfr/read_names.h"
#include "formats/jfr/read_roots.h"
#include "formats/jfr/reader.h"

#define USUAL_FIELD_COUNT 4
#define LARGEST_CACHE (1 << 17)
#define CHUNK_BYTES_FOR_EACH_CACHED_FRAME 64

/* The same bytes are the same frame, so most frames need not be decoded at all. */
struct cached_frame {
    uint64_t first_bytes;
    uint32_t last_bytes;
    frame_id frame;
};

struct stack_reader {
    struct jfr_pools *pools;
    struct cached_frame *cache; /* or NULL */
    size_t cache_mask;
    struct jfr_roots roots;
    frame_id *frames; /* of one stack, from the leaf */
    size_t frame_capacity;
    uint64_t refused_depth;
};

/*
 * Returns the size of a frame that is four short numbers within 12 bytes, or 0. A wrong guess is
 * harmless: it is cached only when decoding ends at the same byte.
 */
static inline size_t guess_frame(const uint8_t *position, struct cached_frame *guess)
{
    uint64_t first;
    uint32_t last;
    memcpy(&first, position, sizeof(first));
    memcpy(&last, position + sizeof(first), sizeof(last));
    first = le64toh(first);
    last = le32toh(last);

    /* A bit for each byte that ends a number: the product gathers each byte's top bit. */
    const uint64_t gather = 0x0002040810204081;
    uint32_t ends = (~first & JFR_CONTINUATION_BITS) * gather >> 56 |
                    (~last & (uint32_t)JFR_CONTINUATION_BITS) * gather >> 56 << 8;
    for (int i = 1; i < USUAL_FIELD_COUNT; i++)
        ends &= ends - 1;
    if (ends == 0)
        return 0;
    size_t size = __builtin_ctz(ends) + 1;
    unsigned __int128 mask = ((unsigned __int128)1 << 8 * size) - 1;
    guess->first_bytes = first & (uint64_t)mask;
    guess->last_bytes = last & (uint32_t)(mask >> 64);
    return size;
}

static frame_id decode_frame(struct jfr_pools *pools, struct cursor *cursor,
                             const struct jfr_field *frames)
{
    struct jfr_object frame;
    if (!frames->is_key) {
        jfr_take_object(cursor, frames->class, &frame);
        return jfr_frame(pools, &frame);
    }
    uint64_t key = jfr_take_number(cursor);
    const uint64_t *entry = jfr_pools_find(pools, frames->class, key, TABLE_FRAMES);
    jfr_pools_object_at(pools, frames->class, entry ? (uint32_t)*entry : UINT32_MAX, &frame);
    return jfr_frame(pools, &frame);
}

static inline frame_id take_frame(struct stack_reader *reader, struct cursor *cursor,
                                  const struct jfr_field *frames)
{
    struct cached_frame guess;
    size_t size = reader->cache && cursor_remaining(cursor) >= sizeof(guess)
                      ? guess_frame(cursor->position, &guess)
                      : 0;
    if (size == 0)
        return decode_frame(reader->pools, cursor, frames);

    uint64_t hash = hash_word(guess.first_bytes ^ (uint64_t)guess.last_bytes << 20);
    struct cached_frame *cached = &reader->cache[hash & reader->cache_mask];
    if (cached->first_bytes == guess.first_bytes && cached->last_bytes == guess.last_bytes &&
        cached->frame != 0) {
        cursor->position += size;
        return cached->frame;
    }

    const uint8_t *end = cursor->position + size;
    uint64_t misses = reader->pools->miss_count;
    guess.frame = decode_frame(reader->pools, cursor, frames);
    if (cursor->position == end && reader->pools->miss_count == misses)
        *cached = guess;
    return guess.frame;
}

static size_t take_frames(struct stack_reader *reader, struct cursor *cursor,
                          const struct jfr_field *frames)
{
    uint64_t depth = jfr_take_number(cursor);
    if (depth > JFR_MAX_STACK_DEPTH)
        reader->refused_depth = depth;
    if (depth > JFR_MAX_STACK_DEPTH || depth > cursor_remaining(cursor)) {
        cursor_fail(cursor);
        return 0;
    }
    if (depth > reader->frame_capacity)
        reader->frames =
            memory_reserve(reader->frames, &reader->frame_capacity, depth, sizeof(frame_id));
    for (size_t i = 0; i < depth; i++)
        reader->frames[i] = take_frame(reader, cursor, frames);
    return depth;
}

static bool is_marker(const struct profile *profile, frame_id frame, const char *name)
{
    const struct function *function =
        profile_function(profile, profile_frame(profile, frame)->function);
    return function->language == LANGUAGE_MARKER &&
           text_equals(profile_text(profile, function->name), name);
}

static stack_id build_stack(struct stack_reader *reader, size_t depth, bool is_truncated)
{
    struct profile *profile = reader->pools->profile;
    const frame_id *frames = reader->frames;
    if (depth == 0 || (depth == 1 && is_marker(profile, frames[0], JFR_NO_STACK)))
        return STACK_NONE;
    stack_id stack = STACK_NONE;
    if (is_truncated && !is_marker(profile, frames[depth - 1], MARKER_TRUNCATED))
        stack = profile_push(profile, stack, profile_marker(profile, MARKER_TRUNCATED));
    return jfr_roots_push(&reader->roots, profile, stack, frames, depth);
}

/* Returns false if some of the stack was lost. */
static bool take_stack(struct stack_reader *reader, struct cursor *cursor,
                       const struct jfr_class *class, stack_id *stack)
{
    struct jfr_pools *pools = reader->pools;
    uint64_t misses = pools->miss_count;
    size_t depth = 0;
    bool is_truncated = false;
    for (size_t i = 0; i < class->field_count; i++) {
        const struct jfr_field *field = &class->fields[i];
        if (field->name == FIELD_FRAMES && field->encoding == ENCODING_ARRAY &&
            field->class->encoding == ENCODING_FIELDS)
            depth = take_frames(reader, cursor, field);
        else if (jfr_take_field(cursor, field) && field->name == FIELD_TRUNCATED)
            is_truncated = true;
    }
    if (cursor->failed || (pools->is_damaged && pools->miss_count != misses))
        return false;
    *stack = build_stack(reader, depth, is_truncated);
    return true;
}

static void read_run(struct stack_reader *reader, const struct jfr_run *run)
{
    struct cursor cursor = jfr_cursor_at(reader->pools->chunk, run->offset);
    for (uint64_t i = 0; i < run->count && !cursor.failed; i++) {
        uint64_t key = jfr_take_number(&cursor);
        size_t offset = cursor_offset(&cursor);
        stack_id stack;
        if (take_stack(reader, &cursor, run->class, &stack)) {
            uint64_t *entry = map_insert(&run->class->pool, key);
            if (*entry == 0)
                *entry = (uint64_t)stack << JFR_ENTRY_ID_SHIFT | offset;
        }
        jfr_source_advance(reader->pools->source, cursor_offset(&cursor) - offset);
    }
}

struct error *jfr_read_stacks(struct jfr_pools *pools)
{
    if (pools->stack_run_count == 0)
        return NULL;
    size_t cache_size = 1;
    while (cache_size < LARGEST_CACHE &&
           cache_size * CHUNK_BYTES_FOR_EACH_CACHED_FRAME < pools->chunk.length)
        cache_size *= 2;
    struct stack_reader reader = {
        .pools = pools,
        .cache = memory_allocate(cache_size, sizeof(*reader.cache)),
        .cache_mask = cache_size - 1,
    };
    jfr_roots_init(&reader.roots, cache_size);
    for (size_t i = 0; i < pools->stack_run_count; i++)
        read_run(&reader, &pools->stack_runs[i]);
    pools->stack_run_count = 0;
    free(reader.cache);
    jfr_roots_release(&reader.roots);
    free(reader.frames);
    if (reader.refused_depth == 0)
        return NULL;
    return error_create("a stack has %" PRIu64 " frames, more than the limit of %d",
                        reader.refused_depth, JFR_MAX_STACK_DEPTH);
}

stack_id jfr_stack(struct jfr_pools *pools, const struct jfr_object *event)
{
    const struct jfr_field *field = event->class->named[FIELD_STACK_TRACE];
    if (!field || field->encoding == ENCODING_ARRAY)
        return STACK_NONE;
    uint64_t value = event->values[FIELD_STACK_TRACE];
    if (field->is_key) {
        const uint64_t *entry = jfr_pools_find(pools, field->class, value, TABLE_STACKS);
        return entry ? *entry >> JFR_ENTRY_ID_SHIFT : STACK_NONE;
    }

    /* The format allows a stack in the event itself, though no JVM writes one so. */
    struct stack_reader reader = {.pools = pools};
    struct cursor cursor = jfr_cursor_at(pools->chunk, value);
    stack_id stack = STACK_NONE;
    take_stack(&reader, &cursor, field->class, &stack);
    free(reader.frames);
    return stack;
}
