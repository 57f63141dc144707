/* Threads, gathered by their state and stack. A zeroed set is empty and ready for use. */
#pragma once

#include "base/map.h"
#include "base/output.h"
#include "inspect/locks.h"
#include "target/target.h"

struct groups {
    struct group *items;
    size_t count;
    size_t capacity;
    struct map by_hash;
    struct locks locks;
};

/* Adds it to the locks' threads too. */
void groups_add(struct groups *groups, const struct seen_thread *thread);

/* The largest first, each with its threads in the order of their ids. */
void groups_write(struct groups *groups, struct output *output);
void groups_release(struct groups *groups);

/* Writes each line after an indent, safe for a terminal. */
void groups_write_lines(struct text lines, struct output *output);

/* The two sources. `remarks` gets what a JVM says of deadlocks. */
struct error *groups_add_java(struct groups *groups, const struct target *target,
                              struct buffer *remarks);
struct error *groups_add_native(struct groups *groups, const struct target *target);
