#include "hotspot/code_cache.h"

#include <string.h>

#include "sys/peek.h"

#define FREE_SEGMENT 255

static void add_heap(struct code_cache *cache, uintptr_t heap)
{
    const struct jvm *jvm = cache->jvm;
    if (!heap)
        return;
    cache->heaps[cache->heap_count++] = (struct code_heap){
        .address = heap,
        .low = peek_u64(heap + jvm->code.memory + jvm->code.space_low),
        .high = peek_u64(heap + jvm->code.memory + jvm->code.space_high),
        .segment_map = peek_u64(heap + jvm->code.segment_map + jvm->code.space_low),
        .segment_shift = peek_u32(heap + jvm->code.segment_shift) % 32,
    };
}

void code_cache_read(struct code_cache *cache, const struct jvm *jvm)
{
    *cache =
        (struct code_cache){.jvm = jvm, .call_stub_return = peek_u64(jvm->code.call_stub_return)};

    if (jvm->code.heaps == ABSENT) {
        add_heap(cache, peek_u64(jvm->code.only_heap));
    } else {
        uintptr_t array = cache->heap_array = peek_u64(jvm->code.heaps);
        uint32_t count = array ? peek_u32(array) : 0;
        cache->heap_list = count > 0 ? peek_u64(array + jvm->code.array_data) : 0;
        for (uint32_t i = 0; i < count && i < CODE_MAX_HEAPS; i++)
            add_heap(cache, peek_u64(cache->heap_list + i * sizeof(uintptr_t)));
    }

    uintptr_t queue = cache->interpreter_queue = peek_u64(jvm->code.interpreter);
    if (queue) {
        cache->interpreter_start = peek_u64(queue + jvm->code.queue_buffer);
        cache->interpreter_end = cache->interpreter_start + peek_u32(queue + jvm->code.queue_limit);
    }
}

void code_cache_prefetch(const struct code_cache *cache)
{
    const struct jvm *jvm = cache->jvm;
    if (!cache->interpreter_queue)
        return;
    peek_soon(jvm->code.call_stub_return);
    peek_soon(jvm->code.interpreter);
    peek_soon(cache->interpreter_queue + jvm->code.queue_buffer);
    if (cache->heap_list) {
        peek_soon(jvm->code.heaps);
        peek_soon(cache->heap_array);
        peek_soon(cache->heap_list);
    }
    for (size_t i = 0; i < cache->heap_count; i++) {
        uintptr_t heap = cache->heaps[i].address;
        peek_soon(heap + jvm->code.memory + jvm->code.space_low);
        peek_soon(heap + jvm->code.segment_map + jvm->code.space_low);
        peek_soon(heap + jvm->code.segment_shift);
    }
}

static const struct code_heap *find_heap(const struct code_cache *cache, uintptr_t pc)
{
    for (size_t i = 0; i < cache->heap_count; i++) {
        if (pc >= cache->heaps[i].low && pc < cache->heaps[i].high)
            return &cache->heaps[i];
    }
    return NULL;
}

bool code_cache_contains(const struct code_cache *cache, uintptr_t pc)
{
    return find_heap(cache, pc) != NULL;
}

uintptr_t code_cache_find_blob(const struct code_cache *cache, uintptr_t pc)
{
    const struct code_heap *heap = find_heap(cache, pc);
    if (!heap)
        return 0;

    /* Each segment's byte is a distance back towards the first segment of its block. */
    size_t segment = (pc - heap->low) >> heap->segment_shift;
    for (uint8_t distance; (distance = peek_u8(heap->segment_map + segment)) != 0;
         segment -= distance) {
        if (distance == FREE_SEGMENT || distance > segment)
            return 0;
    }
    uintptr_t blob = heap->low + (segment << heap->segment_shift) + cache->jvm->code.block_size;
    return blob_is_live(cache->jvm, blob) && blob_contains(cache->jvm, blob, pc) ? blob : 0;
}

bool blob_is_live(const struct jvm *jvm, uintptr_t blob)
{
    return peek_u8(blob - jvm->code.block_size + jvm->code.block_used) == 1;
}

static size_t blob_name(const struct jvm *jvm, uintptr_t blob, char name[BLOB_NAME_CAPACITY])
{
    return peek_string(name, BLOB_NAME_CAPACITY, peek_u64(blob + jvm->blob.name));
}

bool blob_name_contains(const struct jvm *jvm, uintptr_t blob, const char *part)
{
    char name[BLOB_NAME_CAPACITY];
    blob_name(jvm, blob, name);
    return strstr(name, part) != NULL;
}

bool blob_is_method(const struct jvm *jvm, uintptr_t blob)
{
    char name[BLOB_NAME_CAPACITY];
    blob_name(jvm, blob, name);
    return strcmp(name, "nmethod") == 0 || strcmp(name, "native nmethod") == 0;
}

bool blob_contains(const struct jvm *jvm, uintptr_t blob, uintptr_t pc)
{
    return pc >= blob && pc - blob < peek_u32(blob + jvm->blob.size);
}

uintptr_t blob_code_begin(const struct jvm *jvm, uintptr_t blob)
{
    if (jvm->blob.code_begin != ABSENT)
        return peek_u64(blob + jvm->blob.code_begin);
    return blob + peek_i32(blob + jvm->blob.code_offset);
}

uint32_t blob_frame_size(const struct jvm *jvm, uintptr_t blob)
{
    int32_t words = peek_i32(blob + jvm->blob.frame_size);
    return words > 0 ? words * sizeof(uintptr_t) : 0;
}
