#include "agent/prefetch.h"

#include "agent/agent.h"
#include "sys/peek.h"

#define LINE_SIZE 64

static void prefetch_bytes(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += LINE_SIZE)
        __builtin_prefetch((const char *)start + offset);
}

static void prefetch_lane(const struct lane *lane)
{
    prefetch_bytes(lane, 2 * LINE_SIZE);
    prefetch_bytes(&lane->java, offsetof(struct java_walker, trail.addresses));
    prefetch_bytes(&lane->java.heap, 2 * LINE_SIZE);
    __builtin_prefetch(&lane->java.interpreted);
    __builtin_prefetch(&lane->java.sites);
    __builtin_prefetch(&lane->modules);
    __builtin_prefetch(&lane->features);
    __builtin_prefetch(&lane->python);
}

void prefetch_for_signal(const struct thread *thread)
{
    const struct wire_header *shared = agent.shared;
    const struct lane *lane = lanes_first();
    if (!thread || !shared || !lane)
        return;
    prefetch_bytes(thread, offsetof(struct thread, python));
    __builtin_prefetch(&shared->state);
    __builtin_prefetch(&shared->slowdown);
    __builtin_prefetch(&shared->taps);
    prefetch_bytes(&shared->lanes[0], sizeof(shared->lanes[0]));
    prefetch_lane(lane);
    perf_clock_prefetch(&thread->clock.perf);
}

static void prefetch_java(const struct java_walker *walker, const struct jvm_thread *thread)
{
    prefetch_bytes(walker->jvm, offsetof(struct jvm, named_stubs));
    code_cache_prefetch(&walker->code);
    if (walker->interpreted.counter)
        peek_soon(walker->interpreted.counter);
    if (!thread->is_java)
        return;
    const struct jvm *jvm = walker->jvm;
    peek_soon(thread->address + jvm->thread.stack_base);
    peek_soon(thread->address + jvm->thread.anchor);
    peek_soon(thread->address + jvm->thread.deoptimizing);
    peek_soon(jvm->heap.klass_base);
    peek_soon(jvm->heap.oop_base);
    for (size_t i = 0; i < sizeof(thread->way_to_name) / sizeof(uintptr_t); i++)
        peek_soon(thread->way_to_name[i]);
    if (walker->trail.thread == thread->address)
        trail_prefetch(&walker->trail);
}

void prefetch_for_walk(const struct lane *lane, const struct jvm_thread *thread,
                       const struct registers *registers)
{
    const struct wire_writer *writer = &lane->writer;
    uintptr_t pc = registers->value[REGISTER_PC];
    if (lane->java.jvm && code_cache_contains(&lane->java.code, pc))
        site_prefetch(&lane->java.sites, pc, SITE_INTERRUPTED);
    else
        unwind_prefetch(&lane->cfi_cache, pc);
    if (lane->java.jvm)
        prefetch_java(&lane->java, thread);
    prefetch_bytes(writer->ring + (writer->position & (writer->ring_size - 1)), 4 * LINE_SIZE);
    prefetch_bytes(writer->frames, 4 * LINE_SIZE);
    prefetch_bytes(writer->previous_frames, 4 * LINE_SIZE);
    prefetch_bytes(lane->modules.modules, 8 * LINE_SIZE);
}
