/* A chunk's constants: where each is, and what it becomes in the model on first use. */
#pragma once

#include "formats/jfr/read_object.h"
#include "formats/jfr/read_source.h"

struct jfr_run {
    struct jfr_class *class;
    uint64_t offset; /* of the first key */
    uint64_t count;
};

/* The stacks with keys below the limit are here, and not in their class's pool. */
struct jfr_small_keys {
    const struct jfr_class *class;
    uint32_t *ids_plus_one; /* by key */
    size_t limit;
};

struct jfr_pools {
    struct profile *profile;
    struct jfr_source *source;
    struct symbolizer *symbolizer; /* or NULL */
    bool drops_lines;
    struct text chunk; /* may be replaced by a longer view of the same chunk */
    struct jfr_metadata metadata;

    struct jfr_run *stack_runs; /* that read_stacks.c has yet to decode */
    size_t stack_run_count;
    size_t stack_run_capacity;
    uint32_t *stack_ends; /* the offset after each stack of those runs */
    size_t stack_count;
    size_t stack_capacity;
    struct jfr_small_keys small_stack_keys;

    /* In a damaged chunk a missing constant was lost. In a whole one it was never written. */
    bool is_damaged;
    uint64_t miss_count;

    struct jfr_class *function_class;
    struct jfr_class *process_class;
    struct jfr_class *string_class;
    struct buffer scratch;
};

/* Returns false if the record is unusable. */
bool jfr_pools_read_metadata(struct jfr_pools *pools, struct cursor fields);

/* Forgets the metadata and the constants. */
void jfr_pools_clear(struct jfr_pools *pools);

/* Indexes the entries. The error says what is wrong; those before it are kept. */
struct error *jfr_pools_add_checkpoint(struct jfr_pools *pools, struct cursor fields);

/* A pool's value holds the entry's offset, and above it what the entry became, if not 0. */
#define JFR_ENTRY_ID_SHIFT 32

/*
 * Returns the entry for a key, or NULL. Also NULL if the pool is in use for another table, as wrong
 * metadata can bring about, since its ids would mean nothing in this one.
 */
uint64_t *jfr_pools_find(struct jfr_pools *pools, struct jfr_class *class, uint64_t key,
                         enum jfr_table table);

void jfr_pools_object_at(const struct jfr_pools *pools, const struct jfr_class *class,
                         uint32_t offset, struct jfr_object *object);

/* Turns an object into an id of the model. `key` is 0 for an object that is not in a pool. */
typedef uint32_t jfr_converter(struct jfr_pools *pools, const struct jfr_object *object,
                               uint64_t key);

/* Each of these reads one field of an object, and returns 0 if it is missing or null. */
uint32_t jfr_convert(struct jfr_pools *pools, const struct jfr_object *object,
                     enum jfr_field_name name, enum jfr_table table, jfr_converter *converter);
string_id jfr_string(struct jfr_pools *pools, const struct jfr_object *object,
                     enum jfr_field_name name);

static inline struct text jfr_text(struct jfr_pools *pools, const struct jfr_object *object,
                                   enum jfr_field_name name)
{
    string_id string = jfr_string(pools, object, name);
    return profile_text(pools->profile, string);
}
