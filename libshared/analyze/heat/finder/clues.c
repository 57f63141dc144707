#include "analyze/heat/finder/clues.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/pattern.h"

#define INHERITED_CLUES (CLUE_LIBRARY - 1)

/* Each is matched against "package/Class.method", or a native function's name. */
static const struct {
    enum clue clue;
    const char *expression;
} FUNCTION_CLUES[] = {
    {CLUE_IDLE, "ThreadPoolExecutor\\.getTask$|ForkJoinPool\\.awaitWork$|TimerThread\\.mainLoop$"
                "|ReferenceQueue\\.remove|Reference\\.waitForReferencePendingList$"
                "|SelectorImpl\\.(lockAndDoSelect|select)$|\\.(epollWait|accept0?|socketAccept)$"
                "|^java/lang/(Thread\\.join|ProcessImpl\\.waitFor)$|\\.awaitTermination$"
                "|QueuedThreadPool.*\\.idleJobPoll$|SingleThreadEventExecutor\\.takeTask$"
                "|^_*(GI_+)?(libc_)?(epoll_p?wait2?|accept4?|wait4|waitpid|sigwait|sigsuspend)$"
                "|^_*pthread_(clock)?join|^(Monitor::wait|WatcherThread::|Threads::destroy_vm)"
                "|^runtime\\.(findRunnable|findrunnable|sysmon|stopm)$"},
    {CLUE_CONDITION, "^java/lang/Object\\.wait|ConditionObject\\.await|Queue\\.(take|poll)$"
                     "|pthread_cond_(timed|clock)?wait|sem_(timed|clock)?wait"
                     "|^_*(GI_+)?(p?poll|p?select)$"},
    {CLUE_LOCK, "^java/util/concurrent/locks/.*Lock\\.(lock|lockInterruptibly|readLock|writeLock)$"
                "|pthread_(mutex_|rwlock_rd|rwlock_wr)lock|^ObjectMonitor::enter"},
    {CLUE_WARM_UP, "ClassLoader\\.(loadClass|defineClass|loadLibrary)|\\.<clinit>$"
                   "|MethodHandleNatives\\.link|^(SystemDictionary|ClassFileParser)::"
                   "|^(Threads::create_vm|JNI_CreateJavaVM|_dl_start|_dl_open|dl_main)$"
                   "|^jdk/jfr/internal/|^_find_and_load$"},
    {CLUE_LIBRARY, "^(java|javax|jdk|sun|kotlin|scala)/|^(std::|runtime\\.|_|\\[|0x)|\\+0x"
                   "|^(pthread_|futex|lll_|clock_|sem_|epoll_|syscall|start_thread|clone)"
                   "|^(u|nano)?sleep$|^(read|write|recv|send|poll|select|fsync)$"
                   "|\\$\\$Lambda|^(JVM|Unsafe|Java)_|^(os|Parker|PlatformEvent|ObjectMonitor)::"},
};

static const char *const SYSTEM_LIBRARIES[] = {"libc.", "libc-",      "libpthread", "libjvm.",
                                               "ld-",   "libstdc++.", "[vdso]"};

/* The kernel cuts a thread's name at 15 bytes. */
static const struct {
    const char *prefix;
    enum party party;
} THREAD_CLUES[] = {
    {"GC Thread#", PARTY_PAUSE},       {"GC task thread", PARTY_PAUSE},
    {"ParGC Thread", PARTY_PAUSE},     {"VM Thread", PARTY_PAUSE},
    {"JFR ", PARTY_RUNTIME},           {"swapper", PARTY_RUNTIME},
    {"Sweeper", PARTY_RUNTIME},        {"Service Thread", PARTY_RUNTIME},
    {"Monitor Deflat", PARTY_RUNTIME},
};

static bool is_in_the_system(const struct profile *profile, const struct function *function)
{
    struct text path = profile_text(profile, profile_module(profile, function->module)->path);
    for (size_t i = 0; i < ARRAY_LENGTH(SYSTEM_LIBRARIES); i++) {
        if (text_starts_with(text_after_last(path, '/'), SYSTEM_LIBRARIES[i]))
            return true;
    }
    return function->language == LANGUAGE_KERNEL || function->language == LANGUAGE_MARKER;
}

static void judge_functions(const struct profile *profile, struct clues *clues)
{
    struct pattern *patterns[ARRAY_LENGTH(FUNCTION_CLUES)];
    for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++)
        patterns[i] = pattern_of(FUNCTION_CLUES[i].expression);
    bool has_java = false;
    for (function_id id = 1; id < profile->functions.count; id++)
        has_java |= profile_function(profile, id)->language == LANGUAGE_JAVA;
    AUTO_BUFFER name = {0};
    for (function_id id = 1; id < profile->functions.count; id++) {
        const struct function *function = profile_function(profile, id);
        name.length = 0;
        buffer_append_text(&name, profile_text(profile, function->class_name));
        if (name.length > 0)
            buffer_append_byte(&name, '.');
        buffer_append_text(&name, profile_text(profile, function->name));
        bool is_beneath_java = has_java && function->language != LANGUAGE_JAVA;
        if (is_beneath_java || is_in_the_system(profile, function))
            clues->of_function[id] = CLUE_LIBRARY;
        for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++) {
            if (pattern_matches(patterns[i], buffer_text(&name)))
                clues->of_function[id] |= FUNCTION_CLUES[i].clue;
        }
        /* The JVM waits on a condition even to sleep. */
        if (is_beneath_java)
            clues->of_function[id] &= ~CLUE_CONDITION;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++)
        pattern_destroy(patterns[i]);
}

static enum party judge_thread(const struct profile *profile, const struct traits *traits,
                               thread_id id)
{
    const struct thread *thread = profile_thread(profile, id);
    struct text name = profile_text(profile, thread->name ? thread->name : thread->command);
    for (size_t i = 0; i < ARRAY_LENGTH(THREAD_CLUES); i++) {
        if (text_starts_with(name, THREAD_CLUES[i].prefix))
            return THREAD_CLUES[i].party;
    }
    return traits->of_thread[id] ? PARTY_RUNTIME : PARTY_PROGRAM;
}

void clues_find(const struct profile *profile, const struct traits *traits, struct clues *clues)
{
    *clues = (struct clues){
        .of_function = memory_allocate(profile->functions.count, 1),
        .of_stack = memory_allocate(profile->stacks.count, 1),
        .party_of_thread = memory_allocate(profile->threads.count, 1),
        .traits = traits,
    };
    judge_functions(profile, clues);
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct stack *stack = profile_stack(profile, id);
        const struct frame *frame = profile_frame(profile, stack->frame);
        if (frame->type == FRAME_KERNEL)
            clues->of_function[frame->function] |= CLUE_LIBRARY;
        uint8_t own = clues->of_function[frame->function];
        /* A timer or a selector calls the program back, and that is not idling. */
        uint8_t kept = own & CLUE_LIBRARY ? INHERITED_CLUES : CLUE_WARM_UP;
        clues->of_stack[id] = (clues->of_stack[stack->caller] & kept) | (own & INHERITED_CLUES);
    }
    for (thread_id id = 1; id < profile->threads.count; id++)
        clues->party_of_thread[id] = judge_thread(profile, traits, id);
}

void clues_release(struct clues *clues)
{
    free(clues->of_function);
    free(clues->of_stack);
    free(clues->party_of_thread);
}
