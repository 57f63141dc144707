#include "hotspot/compiled.h"

#include <string.h>

#include "hotspot/method.h"
#include "hotspot/stream.h"
#include "sys/search.h"

#define MAX_INLINING 256
#define HIGHEST_C1_LEVEL 3

/* PcDesc. */
#define DESCRIPTOR_SIZE 16
#define DESCRIPTOR_SCOPE 4

/* Where an nmethod keeps its debug information. */
struct tables {
    uintptr_t descriptors;
    uintptr_t descriptors_end;
    uintptr_t scopes;
    uintptr_t methods;
};

static struct tables read_tables(const struct jvm *jvm, uintptr_t nmethod)
{
    struct tables tables;
    bool is_outside = jvm->nmethod.immutable_data != ABSENT;
    uintptr_t base = is_outside ? peek_u64(nmethod + jvm->nmethod.immutable_data) : nmethod;

    if (jvm->nmethod.scopes_begin != ABSENT)
        tables.scopes = peek_u64(nmethod + jvm->nmethod.scopes_begin);
    else
        tables.scopes = base + peek_i32(nmethod + jvm->nmethod.scopes_offset);

    tables.descriptors = base + peek_i32(nmethod + jvm->nmethod.pcs_offset);
    tables.descriptors_end =
        is_outside ? tables.scopes : base + peek_i32(nmethod + jvm->nmethod.dependencies_offset);

    if (jvm->blob.mutable_data != ABSENT)
        tables.methods = peek_u64(nmethod + jvm->blob.mutable_data) +
                         peek_i32(nmethod + jvm->blob.relocation_size);
    else
        tables.methods = nmethod + peek_i32(nmethod + jvm->nmethod.metadata_offset);
    return tables;
}

/* Returns the first PcDesc at or after `offset`, or 0. */
static uintptr_t find_descriptor(const struct tables *tables, int32_t offset)
{
    if (tables->descriptors_end <= tables->descriptors)
        return 0;
    size_t count = (tables->descriptors_end - tables->descriptors) / DESCRIPTOR_SIZE;
    size_t index = search_count_below(tables->descriptors, count, DESCRIPTOR_SIZE, offset);
    return index < count ? tables->descriptors + index * DESCRIPTOR_SIZE : 0;
}

bool nmethod_has_safepoint_at(const struct jvm *jvm, uintptr_t nmethod, uintptr_t pc)
{
    struct tables tables = read_tables(jvm, nmethod);
    int32_t offset = (int32_t)(pc - blob_code_begin(jvm, nmethod));
    uintptr_t descriptor = find_descriptor(&tables, offset);
    return descriptor && peek_i32(descriptor) == offset;
}

static uintptr_t handler_address(uintptr_t nmethod, intptr_t address_field, intptr_t offset_field)
{
    if (address_field != ABSENT)
        return peek_u64(nmethod + address_field);
    return offset_field != ABSENT ? nmethod + peek_i32(nmethod + offset_field) : 0;
}

bool nmethod_is_deopt_handler(const struct jvm *jvm, uintptr_t nmethod, uintptr_t pc)
{
    return pc == handler_address(nmethod, jvm->nmethod.deopt_begin, jvm->nmethod.deopt_offset) ||
           pc == handler_address(nmethod, jvm->nmethod.handle_deopt_begin,
                                 jvm->nmethod.handle_deopt_offset);
}

static enum wire_frame_kind compiler_of(const struct jvm *jvm, uintptr_t nmethod)
{
    uint8_t level = peek_u8(nmethod + jvm->nmethod.level);
    return level <= HIGHEST_C1_LEVEL ? WIRE_FRAME_C1 : WIRE_FRAME_COMPILED;
}

/* Fills `frames`, innermost first, and returns their count, or 0 if the scopes make no sense. */
static size_t decode_scopes(const struct jvm *jvm, struct wire_writer *writer, uintptr_t nmethod,
                            const struct tables *tables, uint32_t scope, uint64_t *frames)
{
    struct method method;
    if (scope == 0) {
        if (!method_read(jvm, peek_u64(nmethod + jvm->nmethod.method), &method))
            return 0;
        frames[0] = method_frame(jvm, writer, &method, compiler_of(jvm, nmethod), 0);
        return 1;
    }

    size_t count = 0;
    while (scope != 0) {
        uintptr_t position = tables->scopes + scope;
        scope = stream_unsigned(jvm, &position);
        uint32_t method_index = stream_unsigned(jvm, &position) - 1;
        uint32_t bci = stream_unsigned(jvm, &position) - 1;
        uintptr_t address = peek_u64(tables->methods + method_index * sizeof(uintptr_t));
        if (count == MAX_INLINING || !method_read(jvm, address, &method))
            return 0;
        enum wire_frame_kind kind = scope ? WIRE_FRAME_INLINED : compiler_of(jvm, nmethod);
        frames[count++] = method_frame(jvm, writer, &method, kind, bci);
    }
    return count;
}

static void empty_cache(struct site_cache *cache, uint32_t generation)
{
    memset(cache->sites, 0, sizeof(cache->sites));
    cache->frames_used = 0;
    cache->generation = generation;
}

static bool decode_site(struct site_cache *cache, const struct jvm *jvm, struct wire_writer *writer,
                        uintptr_t pc, enum site_kind kind, struct site *site)
{
    /* A descriptor covers the code that ends at it, so an interrupted pc takes the next one. */
    struct tables tables = read_tables(jvm, site->nmethod);
    peek_soon(tables.methods);
    int32_t offset = (int32_t)(pc - blob_code_begin(jvm, site->nmethod));
    uintptr_t descriptor =
        kind == SITE_BOUNDARY ? 0 : find_descriptor(&tables, offset + (kind == SITE_INTERRUPTED));
    uint32_t scope = descriptor ? peek_u32(descriptor + DESCRIPTOR_SCOPE) : 0;

    site->compile_id = peek_u32(site->nmethod + jvm->nmethod.compile_id);
    site->frame_size = blob_frame_size(jvm, site->nmethod);
    site->is_safepoint = descriptor && peek_i32(descriptor) == offset;
    site->is_deopt_handler = nmethod_is_deopt_handler(jvm, site->nmethod, pc);
    site->first_frame = cache->frames_used;
    site->frame_count = decode_scopes(jvm, writer, site->nmethod, &tables, scope,
                                      cache->frames + cache->frames_used);
    cache->frames_used += site->frame_count;
    return site->frame_count > 0;
}

const struct site *site_find(struct site_cache *cache, const struct code_cache *code,
                             struct wire_writer *writer, uintptr_t pc, enum site_kind kind)
{
    const struct jvm *jvm = code->jvm;
    if (cache->generation != writer->generation)
        empty_cache(cache, writer->generation);

    /* Code is freed and its address used again, but never its compile id. */
    uint64_t key = site_key(pc, kind);
    struct site *site = &cache->sites[site_slot(key)];
    if (site->key == key && key != 0 && blob_is_live(jvm, site->nmethod) &&
        peek_u32(site->nmethod + jvm->nmethod.compile_id) == site->compile_id)
        return site;

    uintptr_t nmethod = code_cache_find_blob(code, pc);
    if (!nmethod || !blob_is_method(jvm, nmethod) || pc < blob_code_begin(jvm, nmethod))
        return NULL;
    if (cache->frames_used > SITE_FRAME_POOL_SIZE - MAX_INLINING)
        empty_cache(cache, writer->generation);

    *site = (struct site){.nmethod = nmethod};
    if (!decode_site(cache, jvm, writer, pc, kind, site))
        return NULL;
    /* In a spoiled stack, some of the ids were never defined. */
    if (!writer->is_spoiled)
        site->key = key;
    return site;
}
