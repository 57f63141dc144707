#include "hotspot/walk.h"

#include "hotspot/continuation.h"
#include "hotspot/frame.h"
#include "hotspot/method.h"
#include "hotspot/recover.h"
#include "sys/peek.h"

#define MAX_RECOVERIES 16
#define MAX_UNPACKED_FRAMES 1024
#define INNER_BYTES 2048

struct anchor java_read_anchor(uintptr_t address)
{
    return (struct anchor){peek_u64(address), peek_u64(address + WORD),
                           peek_u64(address + 2 * WORD)};
}

uintptr_t java_anchor_pc(struct anchor anchor)
{
    return anchor.sp && !anchor.pc ? peek_u64(anchor.sp - WORD) : anchor.pc;
}

void java_walk_begin(struct java_walker *walker, uintptr_t java_thread, bool is_own_stack)
{
    const struct jvm *jvm = walker->jvm;
    code_cache_read(&walker->code, jvm);
    interpreted_begin(&walker->interpreted, jvm, walker->writer,
                      is_own_stack && walker->code.interpreter_start);
    walker->thread = java_thread;
    walker->has_begun_trail = false;
    walker->stack_end = java_thread ? peek_u64(java_thread + jvm->thread.stack_base) : UINTPTR_MAX;
    walker->anchor =
        java_thread ? java_read_anchor(java_thread + jvm->thread.anchor) : (struct anchor){0};
    walker->unpacking = java_thread ? peek_u64(java_thread + jvm->thread.deoptimizing) : 0;
}

static bool is_on_stack(const struct java_walker *walker, uintptr_t address, uintptr_t lowest)
{
    return address % WORD == 0 && address >= lowest && address < walker->stack_end;
}

/* The call stub saved the native caller's registers, and its wrapper the anchor before. */
static enum java_outcome leave_entry_frame(struct java_walker *walker, struct frame frame,
                                           struct registers *registers)
{
    if (!is_on_stack(walker, frame.fp, frame.sp))
        return JAVA_LOST;
    uintptr_t wrapper = peek_u64(frame.fp + ENTRY_WRAPPER);
    if (!is_on_stack(walker, wrapper, frame.fp))
        return JAVA_LOST;
    walker->anchor = java_read_anchor(wrapper + walker->jvm->thread.wrapper_anchor);
    if (walker->anchor.sp && !is_on_stack(walker, walker->anchor.sp, wrapper))
        return JAVA_LOST;

    *registers = frame_registers(frame_sized_caller((struct frame){.sp = frame.fp}, 2 * WORD));
    uintptr_t slot = frame.fp + ENTRY_SAVED_REGISTERS;
    for (register_set left = REGISTERS_PRESERVED & ~REGISTER_BIT(REGISTER_FP); left;
         left &= left - 1, slot -= WORD)
        registers_set(registers, __builtin_ctzll(left), peek_u64(slot));
    return walker->anchor.sp ? JAVA_CALLED_BY_NATIVE : JAVA_ROOT;
}

enum step {
    STEP_TAKEN,
    STEP_NEEDS_RECOVERY,
    STEP_FAILED,
};

static enum step step_interpreted(struct java_walker *walker, struct frame *frame)
{
    uintptr_t fp = frame->fp;
    if (!is_on_stack(walker, fp, frame->sp) || !frame_push_interpreted(walker, fp))
        return STEP_FAILED;
    *frame = (struct frame){frame_read_return_address(fp + FRAME_RETURN_ADDRESS),
                            convention_sender_sp(fp, peek_u64(fp + FRAME_SENDER_SP)), peek_u64(fp)};
    return STEP_TAKEN;
}

static enum step step_stub(struct java_walker *walker, struct frame *frame, bool is_anchored)
{
    if (continuation_is_barrier(walker, frame->pc))
        return continuation_walk(walker, frame) ? STEP_TAKEN : STEP_FAILED;
    uintptr_t blob = code_cache_find_blob(&walker->code, frame->pc);
    if (!blob || blob_is_method(walker->jvm, blob))
        return STEP_FAILED;
    uint32_t size = blob_frame_size(walker->jvm, blob);
    if (!is_anchored || size == 0)
        return STEP_NEEDS_RECOVERY;
    *frame = frame_sized_caller(*frame, size);
    return frame_push_stub(walker, blob, 0) ? STEP_TAKEN : STEP_FAILED;
}

static void begin_trail(struct java_walker *walker)
{
    if (walker->has_begun_trail)
        return;
    walker->has_begun_trail = true;
    walker->trail.thread = walker->thread;
    walker->trail.length = 0;
}

/* All that is read to find the site, to prove it current and to push its frames. */
static void add_site_to_trail(struct java_walker *walker, const struct site *site)
{
    trail_add(&walker->trail, (uintptr_t)site);
    trail_add(&walker->trail, site->nmethod - walker->jvm->code.block_size);
    trail_add(&walker->trail, site->nmethod + walker->jvm->nmethod.compile_id);
    trail_add(&walker->trail, (uintptr_t)&walker->sites.frames[site->first_frame]);
}

/* Also steps through the callers that wait at the same place, as those of a recursion do. */
static enum step step_compiled(struct java_walker *walker, struct frame *frame,
                               const struct site *site)
{
    add_site_to_trail(walker, site);
    struct frame caller = *frame;
    uintptr_t repeated_pc = site->is_safepoint && site->frame_size ? site_pc(site) : 0;
    do {
        if (!site_push(&walker->sites, site, walker->writer))
            return STEP_FAILED;
        caller = frame_sized_caller(caller, site->frame_size);
    } while (repeated_pc && caller.pc == repeated_pc && caller.sp < walker->stack_end);
    *frame = caller;
    return STEP_TAKEN;
}

/* `is_anchored` is for the frame that an anchor describes, which the JVM vouches for. */
static enum step step_whole(struct java_walker *walker, struct frame *frame, bool is_anchored)
{
    if (code_cache_is_interpreter(&walker->code, frame->pc))
        return step_interpreted(walker, frame);
    const struct site *site = frame_return_site(walker, *frame);
    if (!site)
        return step_stub(walker, frame, is_anchored);
    if (!site->is_safepoint && !is_anchored)
        return STEP_NEEDS_RECOVERY;
    return step_compiled(walker, frame, site);
}

/* Steps until the call stub, or a frame that is not whole. */
static enum step walk_whole_frames(struct java_walker *walker, struct frame *frame,
                                   bool is_anchored)
{
    for (; frame->pc != walker->code.call_stub_return; is_anchored = false) {
        uintptr_t sp = frame->sp;
        enum step step = step_whole(walker, frame, is_anchored);
        if (step != STEP_TAKEN)
            return step;
        if (!is_on_stack(walker, frame->sp, sp + WORD))
            return STEP_FAILED;
    }
    return STEP_TAKEN;
}

/* A return address into the interpreter may come from a helper that it called between frames. */
static bool may_be_whole(const struct java_walker *walker, const struct registers *registers)
{
    return !registers->interrupted &&
           !code_cache_is_interpreter(&walker->code, registers->value[REGISTER_PC]);
}

/*
 * The trail knows only the outer frames. Of the inner ones, any word that points at generated code
 * and lies where a compiled frame's return address can, just below 16 bytes' alignment, is a guess.
 */
static void prefetch_inner_sites(const struct java_walker *walker, uintptr_t sp)
{
    uintptr_t low = UINTPTR_MAX;
    uintptr_t high = 0;
    for (size_t i = 0; i < walker->code.heap_count; i++) {
        const struct code_heap *heap = &walker->code.heaps[i];
        low = heap->low < low ? heap->low : low;
        high = heap->high > high ? heap->high : high;
    }
    if (!walker->thread || sp % WORD != 0 || sp >= walker->stack_end)
        return;
    size_t size = walker->stack_end - sp < INNER_BYTES ? walker->stack_end - sp : INNER_BYTES;
    for (uintptr_t slot = sp | WORD; slot < sp + size; slot += 2 * WORD) {
        uintptr_t word = peek_u64(slot);
        site_prefetch(&walker->sites, word - low < high - low ? word : 0, SITE_RETURN);
    }
}

static enum java_outcome walk_run(struct java_walker *walker, struct registers *registers,
                                  bool is_whole, bool is_anchored)
{
    if (!walker->has_begun_trail)
        prefetch_inner_sites(walker, registers->value[REGISTER_SP]);
    begin_trail(walker);
    walker->run_start = walker->writer->depth;
    /* Whole frames show that a walk is on track, so only recoveries in a row are limited. */
    for (int recoveries = 0; recoveries < MAX_RECOVERIES; recoveries++, is_anchored = false) {
        struct frame frame = {registers->value[REGISTER_PC], registers->value[REGISTER_SP],
                              registers->value[REGISTER_FP]};
        if (!code_cache_contains(&walker->code, frame.pc))
            return is_whole ? JAVA_LOST : JAVA_CALLED_BY_NATIVE;

        if (is_whole || may_be_whole(walker, registers)) {
            enum step step = walk_whole_frames(walker, &frame, is_anchored);
            if (step != STEP_NEEDS_RECOVERY)
                return step == STEP_TAKEN ? leave_entry_frame(walker, frame, registers) : JAVA_LOST;
            if (frame.sp != registers->value[REGISTER_SP]) {
                *registers = frame_registers(frame);
                recoveries = 0;
            }
        }

        enum recovery recovery = recover_frame(walker, registers);
        if (recovery == RECOVERY_FAILED)
            break;
        is_whole = recovery == RECOVERY_WHOLE_CALLER;
    }
    return JAVA_LOST;
}

/* The stack is being rebuilt, but the JVM has listed its frames to come, and their caller. */
static enum java_outcome walk_unpacking(struct java_walker *walker, struct registers *registers)
{
    const struct jvm *jvm = walker->jvm;
    uintptr_t array = walker->unpacking;
    walker->unpacking = 0;

    uint32_t count = peek_u32(array + jvm->unpacking.count);
    uintptr_t element = array + jvm->unpacking.size - jvm->unpacking.element_size;
    if (count == 0 || count > MAX_UNPACKED_FRAMES)
        return JAVA_LOST;
    for (; count > 0; count--, element += jvm->unpacking.element_size) {
        struct method method;
        uint32_t bci = peek_u32(element + jvm->unpacking.element_bci);
        if (!method_read(jvm, peek_u64(element + jvm->unpacking.element_method), &method) ||
            !wire_push(walker->writer,
                       method_frame(jvm, walker->writer, &method, WIRE_FRAME_INTERPRETED, bci)))
            return JAVA_LOST;
    }

    /* A `frame` begins with its sp and pc. */
    uintptr_t caller = array + jvm->unpacking.caller;
    uintptr_t fp_member = caller + convention_frame_fp_member(jvm);
    *registers = frame_registers(
        (struct frame){peek_u64(caller + WORD), peek_u64(fp_member + WORD), peek_u64(fp_member)});
    return walk_run(walker, registers, true, false);
}

enum java_outcome java_walk_from_anchor(struct java_walker *walker, struct registers *registers)
{
    struct anchor anchor = walker->anchor;
    walker->anchor = (struct anchor){0};
    if (walker->unpacking)
        return walk_unpacking(walker, registers);
    *registers = frame_registers((struct frame){java_anchor_pc(anchor), anchor.sp, anchor.fp});
    return walk_run(walker, registers, true, true);
}

/* The JVM's own code and native libraries call stubs too, while the anchor stays set. */
static bool leave_stub_for_native(struct java_walker *walker, struct registers *registers)
{
    uintptr_t pc = registers->value[REGISTER_PC];
    uintptr_t blob = code_cache_find_blob(&walker->code, pc);
    if (registers->value[REGISTER_SP] >= walker->anchor.sp || !blob ||
        blob_is_method(walker->jvm, blob) || code_cache_is_interpreter(&walker->code, pc))
        return false;

    struct registers caller = *registers;
    uint32_t depth = walker->writer->depth;
    if (recover_frame(walker, &caller) != RECOVERY_FAILED &&
        !code_cache_contains(&walker->code, caller.value[REGISTER_PC])) {
        *registers = caller;
        return true;
    }
    walker->writer->depth = depth;
    return false;
}

enum java_outcome java_walk_from(struct java_walker *walker, struct registers *registers)
{
    if (walker->anchor.sp && leave_stub_for_native(walker, registers))
        return JAVA_CALLED_BY_NATIVE;
    /* An anchor without a pc counts on a return address, which is not there before the call. */
    bool is_anchored = walker->anchor.sp && (!registers->interrupted ||
                                             convention_anchor_is_complete(walker, registers));
    if (is_anchored || walker->unpacking)
        return java_walk_from_anchor(walker, registers);
    walker->anchor = (struct anchor){0};
    /* A native callee that has no rules may not tell where its frame ends. */
    if (!registers_know(registers, REGISTER_SP) &&
        !code_cache_is_interpreter(&walker->code, registers->value[REGISTER_PC]))
        return JAVA_LOST;
    return walk_run(walker, registers, false, false);
}
