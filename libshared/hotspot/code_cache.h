/* Finds the piece of generated code around an address. */
#pragma once

#include "hotspot/jvm.h"

#define CODE_MAX_HEAPS 4
#define BLOB_NAME_CAPACITY 96

struct code_heap {
    uintptr_t address; /* of the CodeHeap */
    uintptr_t low;
    uintptr_t high;
    uintptr_t segment_map;
    uint32_t segment_shift;
};

/* The bounds move as the JVM starts and grows, so each walk reads them afresh. */
struct code_cache {
    const struct jvm *jvm;
    size_t heap_count;
    struct code_heap heaps[CODE_MAX_HEAPS];
    uintptr_t interpreter_start;
    uintptr_t interpreter_end;
    uintptr_t call_stub_return;
    uintptr_t heap_array; /* these three led to the rest */
    uintptr_t heap_list;
    uintptr_t interpreter_queue;
};

void code_cache_read(struct code_cache *cache, const struct jvm *jvm);

/* A hint that it will be read again. */
void code_cache_prefetch(const struct code_cache *cache);

bool code_cache_contains(const struct code_cache *cache, uintptr_t pc);

static inline bool code_cache_is_interpreter(const struct code_cache *cache, uintptr_t pc)
{
    return pc >= cache->interpreter_start && pc < cache->interpreter_end;
}

/* Returns the live CodeBlob around `pc`, or 0. */
uintptr_t code_cache_find_blob(const struct code_cache *cache, uintptr_t pc);

bool blob_is_live(const struct jvm *jvm, uintptr_t blob);
bool blob_is_method(const struct jvm *jvm, uintptr_t blob);
bool blob_name_contains(const struct jvm *jvm, uintptr_t blob, const char *part);
bool blob_contains(const struct jvm *jvm, uintptr_t blob, uintptr_t pc);
uintptr_t blob_code_begin(const struct jvm *jvm, uintptr_t blob);

/* In bytes, with the return address. 0 if the blob has no frame of a fixed size. */
uint32_t blob_frame_size(const struct jvm *jvm, uintptr_t blob);
