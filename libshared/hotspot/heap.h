/*
 * Reads a few fields of Java objects. The collector may be moving them, so every object's class is
 * checked, and a read that fails the check gives 0.
 */
#pragma once

#include "hotspot/jvm.h"

enum heap_field {
    FIELD_THREAD_NAME,
    FIELD_THREAD_ID,
    FIELD_THREAD_ADDRESS,
    FIELD_THREAD_BLOCKER,
    FIELD_THREAD_STATUS,
    FIELD_THREAD_HOLDER,
    FIELD_HOLDER_STATUS,
    FIELD_SYNCHRONIZER_OWNER,
    FIELD_CONDITION_QUEUE,
    FIELD_QUEUE_TAIL,
    FIELD_NODE_PREVIOUS,
    FIELD_NODE_THREAD,
    FIELD_NODE_WAITER,
    FIELD_LONG_CONDITION_QUEUE,
    FIELD_LONG_QUEUE_TAIL,
    FIELD_LONG_NODE_PREVIOUS,
    FIELD_LONG_NODE_WAITER,
    FIELD_VIRTUAL_THREAD_CARRIER,
    FIELD_STRING_VALUE,
    FIELD_STRING_CODER,
    FIELD_VIRTUAL_THREAD_CONTINUATION,
    FIELD_CONTINUATION_TAIL,
    FIELD_CHUNK_PARENT,
    FIELD_CHUNK_SIZE,
    FIELD_CHUNK_SP,
    FIELD_CHUNK_BOTTOM,
    FIELD_CHUNK_ARGUMENT_SIZE,
    FIELD_COUNT,
};

/* Zeroed but for `jvm`, it knows no field yet. Threads may share one. */
struct heap {
    const struct jvm *jvm;
    struct {
        _Atomic uintptr_t klass;
        uint32_t offset; /* 0 if this release has no such field */
    } fields[FIELD_COUNT];
    _Atomic uintptr_t byte_array_class; /* once seen; it is never unloaded */
};

/* A root is a word outside the heap that refers to an object. The collector keeps it current. */
uintptr_t heap_root_object(const struct heap *heap, uintptr_t root);

/* The root of a JavaThread's or an ObjectMonitor's member: itself, or its handle's target. */
uintptr_t heap_member_root(const struct heap *heap, uintptr_t member);

/* The lowest bits of a JNI handle tell its kind. */
static inline uintptr_t heap_handle_root(const void *handle)
{
    return (uintptr_t)handle & -sizeof(uintptr_t);
}

/* The object that a JavaThread's member refers to, directly or through a handle. */
uintptr_t heap_thread_object(const struct heap *heap, uintptr_t member);

/* Its Klass. This alone is not checked. */
uintptr_t heap_class(const struct heap *heap, uintptr_t object);

bool class_is_named(const struct jvm *jvm, uintptr_t klass, const char *name);

/* The address of a field, or 0 if the object has none. */
uintptr_t heap_field_address(struct heap *heap, uintptr_t object, enum heap_field field);

uintptr_t heap_reference(struct heap *heap, uintptr_t object, enum heap_field field);

/* The size of an object's header and fields. */
size_t heap_instance_size(const struct heap *heap, uintptr_t object);

/* Copies what fits of a String, in the JVM's modified UTF-8. Returns false if it is unreadable. */
bool heap_string(struct heap *heap, uintptr_t string, char *text, size_t capacity, size_t *length);
