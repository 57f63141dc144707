/* The JVM's list of JavaThreads. It may change while it is read, and then some are missed. */
#pragma once

#include "hotspot/jvm.h"

struct thread_list {
    const struct jvm *jvm;
    uintptr_t position; /* the array of threads, or in a linked list the next thread */
    uint32_t remaining;
};

struct thread_list thread_list_begin(const struct jvm *jvm);

/* The newest thread comes first. Returns 0 at the end. */
uintptr_t thread_list_next(struct thread_list *list);

/* For any of the JVM's Threads. */
bool thread_owns_stack(const struct jvm *jvm, uintptr_t thread, uintptr_t address);

/* The kernel's id of a JavaThread, or 0. */
int thread_tid(const struct jvm *jvm, uintptr_t thread);
