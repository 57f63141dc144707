#include "analyze/traits.h"

#include <stdlib.h>

#include "analyze/names.h"
#include "base/memory.h"

#define INHERITED_TRAITS (TRAIT_UNNAMED - 1)

struct clue {
    const char *prefix;
    uint16_t traits;
};

/* The JVM's names are here as well as its library, because collapsed text has only names. */
static const struct clue FUNCTION_CLUES[] = {
    {MARKER_INCOMPLETE, TRAIT_INCOMPLETE},
    {MARKER_TRUNCATED, TRAIT_TRUNCATED},
    {MARKER_NO_STACK, TRAIT_NO_STACK},
    {"[unknown]", TRAIT_UNNAMED},
    {MARKER_GC_PAUSE, TRAIT_GC},
    {MARKER_SAFEPOINT, TRAIT_JVM},
    {"ConcurrentGCThread::run", TRAIT_GC},
    {"GangWorker::", TRAIT_GC},
    {"WorkerThread::run", TRAIT_GC},
    {"GCTaskThread::run", TRAIT_GC},
    {"VM_G1", TRAIT_GC},
    {"VM_GenCollect", TRAIT_GC},
    {"VM_Serial", TRAIT_GC},
    {"VM_Parallel", TRAIT_GC},
    {"VM_Shenandoah", TRAIT_GC},
    {"VM_ZOperation", TRAIT_GC},
    {"runtime.gcBgMarkWorker", TRAIT_GC},
    {"runtime.gcAssistAlloc", TRAIT_GC},
    {"runtime.bgsweep", TRAIT_GC},
    {"CompileBroker::compiler_thread_loop", TRAIT_JIT},
    {"CompileBroker::invoke_compiler", TRAIT_JIT},
    {"thread_native_entry", TRAIT_JVM},
    {"JavaMain", TRAIT_JVM},
    {"JVM_", TRAIT_JVM},
    {"InterpreterRuntime::", TRAIT_JVM},
    {"OptoRuntime::", TRAIT_JVM},
    {"SharedRuntime::", TRAIT_JVM},
    {"Runtime1::", TRAIT_JVM},
    {"Deoptimization::", TRAIT_JVM},
    {"LinkResolver::", TRAIT_JVM},
    {"vtable stub", TRAIT_JAVA},
    {"itable stub", TRAIT_JAVA},
    {"Interpreter", TRAIT_JAVA},
    {NULL, 0},
};

/* The kernel cuts a thread's name at 15 bytes. */
static const struct clue THREAD_CLUES[] = {
    {"GC Thread#", TRAIT_GC},
    {"GC task thread", TRAIT_GC},
    {"G1 ", TRAIT_GC},
    {"ZWorker", TRAIT_GC},
    {"ZDriver", TRAIT_GC},
    {"Shenandoah", TRAIT_GC},
    {"C1 CompilerThre", TRAIT_JIT},
    {"C2 CompilerThre", TRAIT_JIT},
    {"VM Thread", TRAIT_JVM},
    {"VM Periodic", TRAIT_JVM},
    {NULL, 0},
};

/* These run Java code too, so their names say nothing of a sample's category. */
static const struct clue HOUSEKEEPING_CLUES[] = {
    {"Reference Handl", TRAIT_JVM},
    {"Finalizer", TRAIT_JVM},
    {"Signal Dispatch", TRAIT_JVM},
    {"Service Thread", TRAIT_JVM},
    {"Monitor Deflati", TRAIT_JVM},
    {"Notification Th", TRAIT_JVM},
    {"Common-Cleaner", TRAIT_JVM},
    {"Sweeper thread", TRAIT_JVM},
    {"Attach Listener", TRAIT_JVM},
    {"DestroyJavaVM", TRAIT_JVM},
    {"JFR ", TRAIT_JVM},
    {NULL, 0},
};

static uint16_t follow_clues(const struct clue *clue, struct text name)
{
    if (name.length == 0)
        return 0;
    while (clue->prefix &&
           (clue->prefix[0] != name.data[0] || !text_starts_with(name, clue->prefix)))
        clue++;
    return clue->traits;
}

/* "0x7f12" or "libc.so.6+0x1a2b". */
static bool is_an_address(struct text name)
{
    struct text last = text_after_last(name, '+');
    return text_starts_with(last, "0x") &&
           strspn(last.data + 2, "0123456789abcdef") == last.length - 2 &&
           (last.length == name.length || text_contains(name, ".so"));
}

static uint16_t traits_of_frame(const struct profile *profile, const struct frame *frame)
{
    const struct function *function = profile_function(profile, frame->function);
    if (function->language == LANGUAGE_PYTHON)
        return TRAIT_PYTHON;
    if (function->language == LANGUAGE_JAVA || frame->type == FRAME_INTERPRETED ||
        frame->type == FRAME_C1 || frame->type == FRAME_COMPILED)
        return TRAIT_JAVA;
    struct text name = profile_text(profile, function->name);
    uint16_t traits = follow_clues(FUNCTION_CLUES, name);
    if (function->unnamed_address || is_an_address(name))
        traits |= TRAIT_UNNAMED;
    if (function->language == LANGUAGE_KERNEL || frame->type == FRAME_KERNEL)
        traits |= TRAIT_KERNEL;
    if (text_ends_with(profile_text(profile, profile_module(profile, function->module)->path),
                       "libjvm.so"))
        traits |= TRAIT_JVM;
    return traits;
}

void traits_find(const struct profile *profile, struct traits *traits)
{
    AUTO_FREE uint16_t *of_frame = memory_allocate(profile->frames.count, sizeof(uint16_t));
    for (frame_id id = 1; id < profile->frames.count; id++)
        of_frame[id] = traits_of_frame(profile, profile_frame(profile, id));

    traits->of_stack = memory_allocate(profile->stacks.count, sizeof(uint16_t));
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct stack *stack = profile_stack(profile, id);
        uint16_t inherited = traits->of_stack[stack->caller] & INHERITED_TRAITS;
        if (of_frame[stack->frame] & TRAIT_JAVA)
            inherited &= ~TRAIT_JVM;
        traits->of_stack[id] = inherited | of_frame[stack->frame];
    }
    traits->of_stack[STACK_NONE] = TRAIT_NO_STACK;

    traits->of_thread = memory_allocate(profile->threads.count, sizeof(uint16_t));
    for (thread_id id = 1; id < profile->threads.count; id++) {
        const struct thread *thread = profile_thread(profile, id);
        string_id name = thread->name ? thread->name : thread->command;
        traits->of_thread[id] = follow_clues(THREAD_CLUES, profile_text(profile, name));
    }
}

void traits_release(struct traits *traits)
{
    free(traits->of_stack);
    free(traits->of_thread);
}

enum category traits_category(const struct traits *traits, stack_id stack, thread_id thread)
{
    /* The first that applies: a page fault in a collection is the collector's cost. */
    static const struct {
        uint16_t trait;
        enum category category;
    } RULES[] = {
        {TRAIT_GC, CATEGORY_GC},
        {TRAIT_JIT, CATEGORY_JIT},
        {TRAIT_KERNEL, CATEGORY_KERNEL},
        {TRAIT_JAVA, CATEGORY_JAVA},
        {TRAIT_PYTHON, CATEGORY_PYTHON},
        {TRAIT_JVM, CATEGORY_VM},
        {TRAIT_NO_STACK, CATEGORY_UNKNOWN},
    };
    uint16_t found = traits->of_stack[stack] | traits->of_thread[thread];
    for (size_t i = 0; i < ARRAY_LENGTH(RULES); i++) {
        if (found & RULES[i].trait)
            return RULES[i].category;
    }
    return CATEGORY_NATIVE;
}

bool traits_is_housekeeping(const struct profile *profile, thread_id id)
{
    const struct thread *thread = profile_thread(profile, id);
    struct text name = profile_text(profile, thread->name);
    bool is_launcher = !thread->java_id && text_equals(name, "java");
    return is_launcher || follow_clues(THREAD_CLUES, name) ||
           follow_clues(HOUSEKEEPING_CLUES, name);
}

const char *category_name(enum category category)
{
    static const char *const NAMES[CATEGORY_COUNT] = {
        [CATEGORY_GC] = "GC",         [CATEGORY_JIT] = "JIT",         [CATEGORY_VM] = "VM",
        [CATEGORY_JAVA] = "Java",     [CATEGORY_PYTHON] = "Python",   [CATEGORY_NATIVE] = "native",
        [CATEGORY_KERNEL] = "kernel", [CATEGORY_UNKNOWN] = "unknown",
    };
    return NAMES[category];
}
