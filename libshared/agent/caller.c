#include "agent/caller.h"

#include <string.h>
#include <sys/prctl.h>

#include "agent/actions.h"
#include "agent/agent.h"
#include "agent/api/spans.h"
#include "agent/clocks/vdso.h"
#include "agent/java/java.h"
#include "agent/prefetch.h"
#include "agent/stack.h"
#include "agent/trace/samples.h"
#include "sys/signals.h"

/* A hook may walk every microsecond, and asking the kernel would take most of that. */
#define ANSWERS_LAST_NS 50000

/* `kernel_name` is asked for if it is empty, and is needed. */
static void define_thread_as(struct lane *lane, const struct thread *thread, char *kernel_name)
{
    if (thread->jvm.name_length > 0) {
        wire_define_thread(&lane->writer, thread->tid, thread->jvm.java_id, thread->jvm.name,
                           thread->jvm.name_length);
        return;
    }
    if (thread->python.name_length > 0) {
        wire_define_thread(&lane->writer, thread->tid, 0, thread->python.name,
                           thread->python.name_length);
        return;
    }
    if (!kernel_name[0])
        system_call(SYS_prctl, PR_GET_NAME, (long)kernel_name, 0, 0);
    wire_define_thread(&lane->writer, thread->tid, thread->jvm.java_id, kernel_name,
                       strlen(kernel_name));
}

void caller_define_as_known(struct lane *lane, const struct thread *thread)
{
    char kernel_name[KERNEL_NAME_SIZE] = "";
    define_thread_as(lane, thread, kernel_name);
}

static void walk_knowing(struct lane *lane, struct thread *thread, struct registers registers,
                         struct kernel_answers *answers)
{
    if (answers->catches_faults) {
        stack_walk(lane, thread->tid, &thread->jvm, &thread->python, registers);
    } else {
        agent_note(WIRE_NOTE_FAULT_HANDLER_LOST);
        wire_mark_root(&lane->writer, WIRE_MARKER_INCOMPLETE);
    }
    define_thread_as(lane, thread, answers->name);
    spans_note_sample(&lane->writer, thread->tid, &thread->jvm);
}

void caller_walk(struct lane *lane, struct thread *thread, struct registers registers)
{
    prefetch_for_walk(lane, &thread->jvm, &registers);
    struct kernel_answers answers = {.catches_faults = actions_catch_faults()};
    /* The kernel kills a thread that faults while it blocks the fault. */
    if (answers.catches_faults)
        signals_change_mask(SIG_UNBLOCK, FAULT_SIGNALS);
    walk_knowing(lane, thread, registers, &answers);
    trace_samples_note(thread->tid);
}

void caller_walk_in_hook(struct lane *lane, struct thread *thread, struct registers registers)
{
    int64_t now_ns = vdso_monotonic_ns();
    if (now_ns >= thread->answers.until_ns)
        thread->answers = (struct kernel_answers){.until_ns = now_ns + ANSWERS_LAST_NS,
                                                  .catches_faults = actions_catch_faults()};
    walk_knowing(lane, thread, registers, &thread->answers);
}

void caller_define(struct lane *lane)
{
    struct thread stranger;
    struct thread *thread = threads_current();
    if (!thread) {
        stranger = (struct thread){.tid = system_thread_id()};
        thread = &stranger;
    }
    /* Outside a handler, a mask that we changed would stay so. */
    uint64_t blocked = signals_exchange_mask(SIG_BLOCK, 0);
    if (java_jvm() && !(blocked & FAULT_SIGNALS) && actions_catch_faults()) {
        lane->java.heap.jvm = java_jvm();
        jvm_thread_refresh(&thread->jvm, &lane->java.heap, (uintptr_t)&blocked);
    }
    caller_define_as_known(lane, thread);
}
