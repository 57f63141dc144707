/* The address space of a running process, and stacks unwound in it from outside. */
#pragma once

#include "symbols/symbolizer.h"
#include "target/process.h"
#include "target/procfs.h"
#include "target/target.h"

struct region {
    struct procfs_mapping mapping;
    uint64_t image_start; /* where the same file's header is mapped */
    /* Set when a stack first passes through. The module stays NULL for generated code. */
    bool is_resolved;
    struct symbol_module *module;
    uint64_t load_bias;
};

struct space {
    int memory; /* /proc/PID/mem */
    struct process process;
    struct profile *profile;
    struct symbolizer *symbolizer;
    struct buffer maps;
    struct region *regions; /* as they were when the space was opened */
    size_t region_count;
    struct cfi_cache *cache;
    struct buffer stack_copy;
};

/* Needs the right to trace the process. Only a space that has opened is to be closed. */
struct error *space_open(const struct target *target, struct space *space);
void space_close(struct space *space);

/* Returns NULL if nothing is mapped there. */
struct region *space_find(const struct space *space, uint64_t address);

/* Finds the code of the first file whose name starts with `prefix`, or returns NULL. */
struct region *space_find_library(const struct space *space, const char *prefix);

struct walked_frame {
    uint64_t address; /* inside the instruction */
    const struct region *region;
};

/* A zeroed walk is ready for use, and can be used again. Free `frames`. */
struct walk {
    struct walked_frame *frames; /* innermost first */
    size_t count;
    size_t capacity;
    bool is_whole;
};

/* The thread must stand still meanwhile. */
void space_walk(struct space *space, struct registers registers, struct walk *walk);

/* The function and those inlined into it, as frames of the space's profile. */
struct symbol_frames space_describe(struct space *space, const struct walked_frame *frame);
