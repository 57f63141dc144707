/* Builds a stack, and writes it and its names to one lane. Signal-safe; one user at a time. */
#pragma once

#include <stdbool.h>

#include "wire/events.h"
#include "wire/records.h"
#include "wire/shared.h"

#define WIRE_THREAD_SLOTS 512

/* Text in the target's memory, which may be unmapped. */
struct wire_string {
    uintptr_t address;
    size_t length;
};

struct wire_writer {
    struct wire_lane *lane;
    uint8_t *ring;
    uint32_t ring_size;
    uint64_t position; /* of the next byte; ahead of the lane's head inside a record */

    /* The stack being built, innermost first. */
    uint64_t *frames;
    uint32_t depth;
    uint32_t max_depth;
    bool is_too_deep;
    bool is_spoiled; /* a definition did not fit, so the stack cannot be sent */

    uint64_t *previous_frames; /* outermost first */
    uint32_t previous_depth;

    /* Rises whenever ids are forgotten, and with them anything cached that holds one. */
    uint32_t generation;
    uint32_t resets_answered;
    uint32_t key_count;
    uint64_t thread_identities[WIRE_THREAD_SLOTS];
    uint64_t keys[WIRE_ID_COUNT]; /* a key's slot is its id */
};

/* The size of the zeroed memory that wire_writer_init() needs for stacks. */
size_t wire_writer_storage_size(const struct wire_settings *settings);

/* `writer` must be zeroed. */
void wire_writer_init(struct wire_writer *writer, struct wire_header *header,
                      const struct wire_settings *settings, size_t lane, uint64_t *storage);

/* Starts an empty stack. Returns false if the lane is too full to be worth a walk. */
bool wire_begin_stack(struct wire_writer *writer);

/* Adds a caller. Returns false if the stack is full. */
static inline bool wire_push(struct wire_writer *writer, uint64_t frame)
{
    if (writer->depth == writer->max_depth) {
        writer->is_too_deep = true;
        return false;
    }
    writer->frames[writer->depth++] = frame;
    return true;
}

/* Adds a root, for which there is room even in a full stack. */
static inline void wire_mark_root(struct wire_writer *writer, enum wire_marker marker)
{
    writer->frames[writer->depth++] = wire_marker_frame(marker);
}

/* Returns whether `key`, a well-mixed hash, is defined. Either way `id` is its id. */
bool wire_find(const struct wire_writer *writer, uint64_t key, uint16_t *id);

/* A hint that wire_find() is coming. */
static inline void wire_prefetch(const struct wire_writer *writer, uint64_t key)
{
    __builtin_prefetch(&writer->keys[key % WIRE_ID_COUNT]);
}

/* Defines a key that wire_find() did not know, or spoils the stack. */
void wire_define(struct wire_writer *writer, uint64_t key, enum wire_record_type type,
                 uint64_t number, const struct wire_string strings[WIRE_DEFINITION_STRINGS]);

/* Sends the thread's name if this lane does not have it, or spoils the stack. */
void wire_define_thread(struct wire_writer *writer, uint32_t tid, uint64_t java_id,
                        const char *name, size_t length);

/* Sends the stack below the kernel addresses, innermost first. Returns false if it did not fit. */
bool wire_send_sample(struct wire_writer *writer, struct wire_sample sample,
                      const uint64_t *kernel_addresses, size_t kernel_depth);

/* The stack that was built is sent too if `has_stack`, and may be sent again. */
bool wire_send_event(struct wire_writer *writer, struct wire_event event, struct wire_string name,
                     bool has_stack);
