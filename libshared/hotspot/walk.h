/*
 * Walks the frames of the JVM's generated code, in a signal handler.
 *
 * A stack alternates between runs of native frames and runs of generated ones; this walks one run
 * of the second kind. A frame that is stopped at a Java call is whole, and the JVM's own tables
 * lead to its caller. Any other frame may be half built or half gone: see recover.h. Every step is
 * checked, and a walk that cannot go on says so rather than guess.
 */
#pragma once

#include "hotspot/compiled.h"
#include "hotspot/heap.h"
#include "hotspot/interpreted.h"
#include "hotspot/trail.h"
#include "unwind/emulator.h"

/* The last Java frame before a call into the JVM or native code. There is none if `sp` is 0. */
struct anchor {
    uintptr_t sp;
    uintptr_t pc;
    uintptr_t fp;
};

/* Lasts from walk to walk, for one lane. Zeroed, it is ready. */
struct java_walker {
    const struct jvm *jvm;
    struct wire_writer *writer;
    struct emulator *emulator;
    struct code_cache code;
    uintptr_t thread; /* the JavaThread, or 0 */
    uintptr_t stack_end;
    struct anchor anchor; /* of the next run of generated frames */
    uintptr_t unpacking;  /* the vframeArray, while the innermost run is being deoptimized */
    uint32_t run_start;   /* the depth at which the current run began */
    bool has_begun_trail; /* not before the first Java frame, so that a compiler's walk spares it */
    struct trail trail;
    struct heap heap;
    struct interpreted_cache interpreted;
    struct site_cache sites;
};

enum java_outcome {
    JAVA_CALLED_BY_NATIVE, /* the registers are now those of a native frame */
    JAVA_ROOT,             /* the same, and no Java frame lies further out */
    JAVA_LOST,             /* also when the stack is full */
};

struct anchor java_read_anchor(uintptr_t address);
/* One that has no pc of its own has the return address just below its sp. */
uintptr_t java_anchor_pc(struct anchor anchor);

/* `java_thread` is 0 for a thread that is no JavaThread. */
void java_walk_begin(struct java_walker *walker, uintptr_t java_thread, bool is_own_stack);

/* Walks from `registers`, whose pc is in the code cache. */
enum java_outcome java_walk_from(struct java_walker *walker, struct registers *registers);

/* Walks from the anchor, which must be set, and leaves the result in `registers`. */
enum java_outcome java_walk_from_anchor(struct java_walker *walker, struct registers *registers);
