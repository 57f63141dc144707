/*
 * What an interpreted frame stands for, by its Method and its bytecode pointer.
 *
 * Reading a method's names and lines takes a dozen cache misses, so the result is kept. Addresses
 * pass to other methods after unloading and redefinition. But a method that is seen running can be
 * freed only once a later safepoint has found it unused, so a result holds until the next
 * safepoint.
 */
#pragma once

#include "hotspot/jvm.h"
#include "sys/mix.h"
#include "wire/writer.h"

#define INTERPRETED_CACHE_SIZE 1024

struct interpreted_site {
    uintptr_t method;
    uintptr_t bytecode;
    uint64_t frame;
    uint64_t era;
};

/* Zeroed, it is empty. Its frames hold the ids of one lane. */
struct interpreted_cache {
    bool has_sought_counter;
    bool is_in_use;
    uint32_t generation;
    uintptr_t counter; /* changes at each safepoint; 0 if the JVM keeps none */
    uint64_t reading;
    uint64_t era; /* sites of any other are void */
    _Alignas(32) struct interpreted_site sites[INTERPRETED_CACHE_SIZE];
};

/*
 * Before each walk. `is_certain` says that the interpreter exists and the stack is the caller's
 * own. Another thread may have left the frames that we see, so they prove no method alive.
 */
void interpreted_begin(struct interpreted_cache *cache, const struct jvm *jvm,
                       const struct wire_writer *writer, bool is_certain);

static inline struct interpreted_site *interpreted_slot(struct interpreted_cache *cache,
                                                        uintptr_t method, uintptr_t bytecode)
{
    return &cache->sites[mix_word(0, bytecode + method) % INTERPRETED_CACHE_SIZE];
}

/* Returns the frame, or 0 if `method` is no Method. */
uint64_t interpreted_frame(struct interpreted_cache *cache, const struct jvm *jvm,
                           struct wire_writer *writer, uintptr_t method, uintptr_t bytecode);
