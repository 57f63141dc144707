/*
 * Java's locks: the ObjectMonitors behind `synchronized`, and the synchronizers that the locks of
 * java.util.concurrent park their threads on. All of it reads by peeks, on any thread. A holder is
 * the kernel's id of a thread, or 0 if the lock is free or cannot be read.
 */
#pragma once

#include "hotspot/heap.h"
#include "wire/writer.h"

/* The holder of a lock that readers, or an unmounted virtual thread, have. */
enum {
    MONITOR_HOLDER_UNNAMED = -1
};

/* The ObjectMonitor that a JavaThread is waiting to enter, or 0. */
uintptr_t monitor_pending(const struct jvm *jvm, uintptr_t thread);

uintptr_t monitor_object(const struct heap *heap, uintptr_t monitor);
int monitor_holder(const struct heap *heap, uintptr_t monitor);

/* The root of the Thread object that a JavaThread is running, which may be a virtual one. */
uintptr_t monitor_thread_root(const struct heap *heap, uintptr_t thread);

/* The lock that a Thread object is parked on. Returns 0 for a queue, a latch and the like. */
uintptr_t monitor_parked_on(struct heap *heap, uintptr_t thread_root);
int monitor_synchronizer_holder(struct heap *heap, uintptr_t synchronizer);

/*
 * A thread in Object.wait or Condition.await is not woken by its signal. It is moved to the lock's
 * queue, and sleeps on until its turn. These return that lock, or 0.
 */
uintptr_t monitor_notified_on(struct heap *heap, uintptr_t thread);
uintptr_t monitor_signalled_on(struct heap *heap, uintptr_t thread_root);

/* Empty if the object is being moved. */
struct wire_string monitor_class_name(const struct heap *heap, uintptr_t object);
