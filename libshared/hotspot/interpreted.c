#include "hotspot/interpreted.h"

#include "hotspot/counters.h"
#include "hotspot/method.h"
#include "sys/peek.h"

/* It grows once all threads have stopped. The count of safepoints grows while some still run. */
#define SAFEPOINT_COUNTER "sun.rt.safepointSyncTime"

void interpreted_begin(struct interpreted_cache *cache, const struct jvm *jvm,
                       const struct wire_writer *writer, bool is_certain)
{
    if (is_certain && !cache->has_sought_counter) {
        cache->has_sought_counter = true;
        cache->counter = counters_find(jvm, SAFEPOINT_COUNTER);
        cache->era++;
    }
    cache->is_in_use = is_certain && cache->counter;
    if (!cache->is_in_use)
        return;

    uint64_t reading = peek_u64(cache->counter);
    cache->era += reading != cache->reading || writer->generation != cache->generation;
    cache->reading = reading;
    cache->generation = writer->generation;
}

static uint64_t read_frame(const struct jvm *jvm, struct wire_writer *writer, uintptr_t address,
                           uintptr_t bytecode)
{
    struct method method;
    if (!method_read(jvm, address, &method))
        return 0;
    /* During a collection, JDK 8 keeps an index in place of the address. */
    uint32_t bci = method_contains(&method, bytecode) ? bytecode - method.bytecodes : bytecode;
    return method_frame(jvm, writer, &method, WIRE_FRAME_INTERPRETED, bci);
}

uint64_t interpreted_frame(struct interpreted_cache *cache, const struct jvm *jvm,
                           struct wire_writer *writer, uintptr_t method, uintptr_t bytecode)
{
    if (!cache->is_in_use)
        return read_frame(jvm, writer, method, bytecode);
    struct interpreted_site *site = interpreted_slot(cache, method, bytecode);
    if (site->bytecode == bytecode && site->method == method && site->era == cache->era)
        return site->frame;

    uint64_t frame = read_frame(jvm, writer, method, bytecode);
    /* In a spoiled stack, some of the ids were never defined. */
    if (frame && !writer->is_spoiled)
        *site = (struct interpreted_site){method, bytecode, frame, cache->era};
    return frame;
}
