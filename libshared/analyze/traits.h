/* What a stack says about the kind of work it is, and about how far it can be trusted. */
#pragma once

#include "model/profile.h"

enum trait {
    /* Of any frame in the stack. */
    TRAIT_INCOMPLETE = 1 << 0,
    TRAIT_TRUNCATED = 1 << 1,
    TRAIT_NO_STACK = 1 << 2,
    TRAIT_GC = 1 << 3,
    TRAIT_JIT = 1 << 4,
    TRAIT_JVM = 1 << 5, /* after the last Java frame */
    /* Of its innermost frame. */
    TRAIT_UNNAMED = 1 << 6,
    TRAIT_JAVA = 1 << 7,
    TRAIT_KERNEL = 1 << 8,
    TRAIT_PYTHON = 1 << 9,
};

enum category {
    CATEGORY_GC,
    CATEGORY_JIT,
    CATEGORY_VM,
    CATEGORY_JAVA,
    CATEGORY_PYTHON,
    CATEGORY_NATIVE,
    CATEGORY_KERNEL,
    CATEGORY_UNKNOWN,
    CATEGORY_COUNT,
};

/* For the stacks and threads that the profile holds now. */
struct traits {
    uint16_t *of_stack;
    uint16_t *of_thread;
};

void traits_find(const struct profile *profile, struct traits *traits);
void traits_release(struct traits *traits);

enum category traits_category(const struct traits *traits, stack_id stack, thread_id thread);

/* True for a thread that the JVM keeps for itself. */
bool traits_is_housekeeping(const struct profile *profile, thread_id id);

/* "GC", "Java", "kernel". */
const char *category_name(enum category category);
