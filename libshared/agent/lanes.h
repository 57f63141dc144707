/* A lane, with all the memory that one walk needs. Signal-safe. */
#pragma once

#include "agent/modules.h"
#include "agent/python/stack.h"
#include "hotspot/doing.h"
#include "hotspot/walk.h"
#include "wire/writer.h"

struct lane {
    size_t index;
    uint64_t uses;
    struct wire_writer writer;
    struct emulator emulator;
    struct module_table modules;
    struct java_walker java;
    uint32_t features; /* the wire_features of this walk */
    struct compilation compilation;
    struct python_stack python;
    struct cfi_cache cfi_cache;
    uint64_t kernel_addresses[WIRE_MAX_KERNEL_DEPTH];
    uint64_t stack_storage[];
};

/* Returns a lane with an empty stack begun, or NULL if all are busy or full. Never waits. */
struct lane *lanes_acquire(void);
struct lane *lanes_acquire_for_watcher(void);
void lanes_release(struct lane *lane);

/* The lane that a handler is likely to get, or NULL. Only for prefetching. */
const struct lane *lanes_first(void);

/*
 * Puts the first lane in a huge page at once, which spares its walks many faults and misses. The
 * kernel may take a while to find one, so this is for a JVM that has not begun its work.
 */
void lanes_expect_jvm(void);

/* When no handler is running. */
void lanes_unmap(void);

/* In the child of a fork, where their memory is gone. */
void lanes_forget(void);
