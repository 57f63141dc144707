/* The JVM's view of a thread. */
#pragma once

#include "hotspot/heap.h"

#define THREAD_NAME_CAPACITY 160

/* Kept for each thread between samples. Zeroed, it knows nothing. */
struct jvm_thread {
    uintptr_t address;        /* of its Thread, or 0 */
    bool is_java;             /* a JavaThread, as compiler threads are too */
    bool is_another;          /* than the one that looks */
    bool is_named_as_virtual; /* by the virtual thread that it carries */
    bool has_virtual_id;      /* `java_id` is that of such a thread */
    uint32_t lookups;
    uint64_t java_id;
    size_t name_length; /* 0 if the JVM has no better name than the kernel's */
    char name[THREAD_NAME_CAPACITY];
    uintptr_t way_to_name[5]; /* the addresses that last led to it, for prefetching */
};

/* Spans follow a virtual thread by its id, so a carrier then goes by the id of what it carries. */
extern _Atomic bool jvm_threads_tell_virtual_ids;

/* Brings `thread` up to date. `sp` is the thread's interrupted stack pointer. */
void jvm_thread_refresh(struct jvm_thread *thread, struct heap *heap, uintptr_t sp);

/* The same for another thread, that is running and so has no stack pointer to show. */
void jvm_thread_refresh_by_tid(struct jvm_thread *thread, struct heap *heap, int tid);
