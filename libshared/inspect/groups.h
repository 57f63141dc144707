/* Threads, gathered by their state and stack. A zeroed set is empty and ready for use. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/output.h"
#include "target/target.h"

struct groups {
    struct group *items;
    size_t count;
    size_t capacity;
    struct map by_hash;
};

/* All of it is raw text. */
struct seen_thread {
    struct text name;
    pid_t tid;
    struct text state;
    struct text stack; /* lines, innermost first */
    /* The same with details, such as which lock, that are shown if the whole group shares them. */
    struct text detailed_stack;
};

void groups_add(struct groups *groups, const struct seen_thread *thread);

/* The largest first. */
void groups_write(struct groups *groups, struct output *output);
void groups_release(struct groups *groups);

/* Writes each line after an indent, safe for a terminal. */
void groups_write_lines(struct text lines, struct output *output);

/* The two sources. `remarks` gets what a JVM says of deadlocks. */
struct error *groups_add_java(struct groups *groups, const struct target *target,
                              struct buffer *remarks);
struct error *groups_add_native(struct groups *groups, const struct target *target);
