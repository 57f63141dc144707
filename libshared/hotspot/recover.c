#include "hotspot/recover.h"

#include "hotspot/continuation.h"
#include "hotspot/frame.h"
#include "hotspot/method.h"
#include "hotspot/return_address.h"
#include "sys/peek.h"

#define MAX_STEPS 1500
/* More instructions than a barrier's slow path runs between two changes of the stack pointer. */
#define STEPS_AT_REST 64
#define THREAD_SIZE 4096

static struct emulator *start_emulator(struct java_walker *walker,
                                       const struct registers *registers)
{
    struct emulator *emulator = walker->emulator;
    emulator_start(emulator, registers);
    if (walker->thread) {
        emulator->thread =
            (struct memory_view){.start = walker->thread, .end = walker->thread + THREAD_SIZE};
        if (!registers_know(registers, REGISTER_THREAD))
            registers_set(&emulator->registers, REGISTER_THREAD, walker->thread);
    }
    return emulator;
}

static uintptr_t read_return_address(const struct emulator *emulator, uintptr_t slot)
{
    return registers_strip_signature(emulator_read(emulator, slot));
}

static bool find_caller_at_return(struct java_walker *walker, struct registers *caller)
{
    /* Stubs overwrite their return address with a handler's, which is in the same method. */
    const struct emulator *emulator = walker->emulator;
    uintptr_t sp = emulator_value(emulator, REGISTER_SP);
    uintptr_t pc = emulator_value(emulator, REGISTER_PC);
    if (!pc)
        pc = frame_read_return_address(sp - WORD);
    if (!code_cache_find_blob(&walker->code, pc) && !return_address_is_plausible(walker, pc))
        return false;
    return emulator_take_caller(emulator, pc, sp, caller);
}

/* Compiled methods */

static bool find_caller_of_whole_frame(const struct emulator *emulator, uint32_t frame_size,
                                       struct registers *caller)
{
    uintptr_t sp = emulator_value(emulator, REGISTER_SP);
    if (!sp || frame_size == 0)
        return false;
    sp += frame_size;
    *caller = frame_registers((struct frame){read_return_address(emulator, sp - WORD), sp,
                                             emulator_read(emulator, sp - 2 * WORD)});
    return true;
}

/* `next_sp` becomes the stack pointer after the first instruction, where that is known. */
static bool run_method(struct java_walker *walker, uintptr_t nmethod, struct registers *caller,
                       uintptr_t *next_sp)
{
    const struct jvm *jvm = walker->jvm;
    struct emulator *emulator = walker->emulator;
    uintptr_t exception_handler = nmethod + peek_i32(nmethod + jvm->nmethod.exception_offset);
    uint32_t frame_size = blob_frame_size(jvm, nmethod);
    int steps_at_rest = 0;

    for (int step = 0; step < MAX_STEPS; step++) {
        uintptr_t pc = emulator_value(emulator, REGISTER_PC);
        uintptr_t sp = emulator_value(emulator, REGISTER_SP);
        if (steps_at_rest == STEPS_AT_REST || pc - exception_handler < EXCEPTION_HANDLER_SIZE ||
            nmethod_is_deopt_handler(jvm, nmethod, pc))
            return find_caller_of_whole_frame(emulator, frame_size, caller);

        enum emulator_event event = emulator_step(emulator);
        pc = emulator_value(emulator, REGISTER_PC);
        if (step == 0 && event == EMULATOR_CONTINUED)
            *next_sp = emulator_value(emulator, REGISTER_SP);
        steps_at_rest = sp && emulator_value(emulator, REGISTER_SP) == sp ? steps_at_rest + 1 : 0;
        if (event == EMULATOR_CALLED && nmethod_has_safepoint_at(jvm, nmethod, pc))
            return find_caller_of_whole_frame(emulator, frame_size, caller);
        if (event == EMULATOR_CONTINUED || event == EMULATOR_CALLED ||
            (event == EMULATOR_JUMPED && blob_contains(jvm, nmethod, pc)))
            continue;

        if (event == EMULATOR_RETURNED && find_caller_at_return(walker, caller))
            return true;
        /* With a frame, an indirect jump is a switch. Without, it is a method handle's linker. */
        bool is_indirect =
            event == EMULATOR_JUMPED_TO_REGISTER || event == EMULATOR_JUMPED_THROUGH_MEMORY;
        if (is_indirect && frame_size > WORD)
            return find_caller_of_whole_frame(emulator, frame_size, caller);
        if ((is_indirect || event == EMULATOR_JUMPED) &&
            convention_find_caller_of_tail_call(walker, caller))
            return true;
        if (!emulator_backtrack(emulator))
            break;
    }
    return false;
}

static bool is_among_stubs(const struct jvm *jvm, uintptr_t nmethod, uintptr_t pc)
{
    return pc >= nmethod + peek_i32(nmethod + jvm->nmethod.stub_offset);
}

static enum recovery recover_method(struct java_walker *walker, uintptr_t nmethod,
                                    struct registers *registers)
{
    const struct jvm *jvm = walker->jvm;
    uintptr_t pc = registers->value[REGISTER_PC];
    struct registers caller;
    uintptr_t next_sp = 0;
    start_emulator(walker, registers);
    if (!run_method(walker, nmethod, &caller, &next_sp))
        caller = (struct registers){0};

    /* A call stub has no frame: its return address leads back into this very method. */
    uintptr_t frame_end = registers->value[REGISTER_SP] + blob_frame_size(jvm, nmethod);
    bool is_gone = caller.value[REGISTER_SP] < frame_end;
    bool is_stub = is_gone && caller.known && is_among_stubs(jvm, nmethod, pc) &&
                   blob_contains(jvm, nmethod, caller.value[REGISTER_PC]);
    if (!is_stub) {
        int16_t complete_offset = (int16_t)peek_u16(nmethod + jvm->blob.frame_complete);
        bool is_in_prologue = (intptr_t)(pc - blob_code_begin(jvm, nmethod)) < complete_offset;
        /* An epilogue has no descriptor, and the next one belongs to whatever follows the return.
         */
        bool begins_epilogue = registers->interrupted &&
                               caller.value[REGISTER_SP] < next_sp + blob_frame_size(jvm, nmethod);
        enum site_kind kind = registers->interrupted ? SITE_INTERRUPTED : SITE_RETURN;
        if (is_gone || is_in_prologue || begins_epilogue)
            kind = SITE_BOUNDARY;
        const struct site *site =
            site_find(&walker->sites, &walker->code, walker->writer, pc, kind);
        if (!site || !site_push(&walker->sites, site, walker->writer))
            return RECOVERY_FAILED;
    }
    *registers = caller;
    return caller.known ? RECOVERY_WHOLE_CALLER : RECOVERY_FAILED;
}

/* The interpreter */

/*
 * Before a frame is built and after it is removed, fp is whatever the caller had in it, which may
 * be an interpreted frame further out.
 */
static bool is_innermost_frame(struct java_walker *walker, struct method *method)
{
    const struct emulator *emulator = walker->emulator;
    uintptr_t fp = emulator_value(emulator, REGISTER_FP);
    return jvm_is_pointer(fp) && fp < emulator->stack.end && fp < walker->stack_end &&
           convention_is_innermost_frame(walker, fp) &&
           method_read(walker->jvm, emulator_read(emulator, fp + FRAME_METHOD), method);
}

static enum recovery leave_interpreted_frame(struct java_walker *walker,
                                             const struct method *method,
                                             struct registers *registers)
{
    const struct emulator *emulator = walker->emulator;
    uintptr_t fp = emulator_value(emulator, REGISTER_FP);
    uintptr_t slot = fp + frame_bytecode_slot(walker->jvm);
    uintptr_t bytecode = emulator_value(emulator, REGISTER_BYTECODE);
    if (!method_contains(method, bytecode))
        bytecode =
            slot >= emulator_value(emulator, REGISTER_SP) ? emulator_read(emulator, slot) : 0;

    uint32_t bci = method_contains(method, bytecode) ? bytecode - method->bytecodes : 0;
    if (!wire_push(walker->writer,
                   method_frame(walker->jvm, walker->writer, method, WIRE_FRAME_INTERPRETED, bci)))
        return RECOVERY_FAILED;
    *registers = frame_registers((struct frame){
        .pc = read_return_address(emulator, fp + FRAME_RETURN_ADDRESS),
        .sp = convention_sender_sp(fp, emulator_read(emulator, fp + FRAME_SENDER_SP)),
        .fp = emulator_read(emulator, fp),
    });
    return RECOVERY_WHOLE_CALLER;
}

/* Stubs, and the interpreter between frames */

/* Follows jumps from stub to stub. A jump to a method is a call that was passed on. */
static bool has_left(struct java_walker *walker, enum emulator_event event, bool is_interpreter)
{
    if (event != EMULATOR_JUMPED)
        return event != EMULATOR_CONTINUED && event != EMULATOR_CALLED;
    uintptr_t pc = emulator_value(walker->emulator, REGISTER_PC);
    if (code_cache_is_interpreter(&walker->code, pc))
        return !is_interpreter;
    uintptr_t blob = code_cache_find_blob(&walker->code, pc);
    return !blob || blob_is_method(walker->jvm, blob);
}

static bool find_caller(struct java_walker *walker, enum emulator_event event, uintptr_t jump,
                        struct registers *caller)
{
    if (event == EMULATOR_RETURNED)
        return find_caller_at_return(walker, caller);
    return event != EMULATOR_STUCK && convention_find_caller_of_jump(walker, event, jump, caller);
}

static enum recovery recover_interpreter(struct java_walker *walker, struct registers *registers)
{
    struct emulator *emulator = start_emulator(walker, registers);
    for (int step = 0; step < MAX_STEPS; step++) {
        struct method method;
        if (is_innermost_frame(walker, &method))
            return leave_interpreted_frame(walker, &method, registers);
        if (convention_find_caller_of_entry(walker, registers))
            return RECOVERY_CALLER;

        uintptr_t pc = emulator_value(emulator, REGISTER_PC);
        enum emulator_event event = emulator_step(emulator);
        if (!has_left(walker, event, true))
            continue;
        if (find_caller(walker, event, pc, registers))
            return RECOVERY_CALLER;
        if (!emulator_backtrack(emulator))
            break;
    }
    return RECOVERY_FAILED;
}

/* Intrinsics run too long to emulate. Their fp is trusted if its caller called this very stub. */
static bool find_caller_by_frame_pointer(struct java_walker *walker, uintptr_t blob,
                                         const struct registers *registers,
                                         struct registers *caller)
{
    uintptr_t fp = registers->value[REGISTER_FP];
    if (!registers_know(registers, REGISTER_FP) || fp < registers->value[REGISTER_SP] ||
        fp >= walker->stack_end || !jvm_is_pointer(fp))
        return false;
    uintptr_t return_address = frame_read_return_address(fp + FRAME_RETURN_ADDRESS);
    uintptr_t entry = convention_call_target(walker, return_address);
    if (!blob_contains(walker->jvm, blob, entry) || !convention_sets_frame_pointer(entry))
        return false;
    *caller = frame_registers((struct frame){return_address, fp + 2 * WORD, peek_u64(fp)});
    return true;
}

static bool run_stub(struct java_walker *walker, const struct registers *registers,
                     struct registers *caller)
{
    struct emulator *emulator = start_emulator(walker, registers);
    for (int step = 0; step < MAX_STEPS; step++) {
        uintptr_t pc = emulator_value(emulator, REGISTER_PC);
        enum emulator_event event = emulator_step(emulator);
        if (!has_left(walker, event, false))
            continue;
        if (find_caller(walker, event, pc, caller))
            return true;
        if (!emulator_backtrack(emulator))
            break;
    }
    return false;
}

static enum recovery recover_stub(struct java_walker *walker, uintptr_t blob,
                                  struct registers *registers)
{
    /* While frames are being thawed, those still frozen are the ones that are certain. */
    uintptr_t barrier = continuation_barrier_in(walker, blob);
    if (barrier) {
        *registers = frame_registers(
            (struct frame){.pc = barrier, .sp = registers->value[REGISTER_SP] - WORD});
        return frame_push_stub(walker, blob, 0) ? RECOVERY_WHOLE_CALLER : RECOVERY_FAILED;
    }

    struct registers caller;
    bool is_found = find_caller_by_frame_pointer(walker, blob, registers, &caller);
    /* The interpreter may keep its own return address in a register, which only a run recovers. */
    if (!is_found || code_cache_is_interpreter(&walker->code, caller.value[REGISTER_PC]))
        is_found |= run_stub(walker, registers, &caller);
    uintptr_t entry = is_found ? convention_call_target(walker, caller.value[REGISTER_PC]) : 0;
    if (!frame_push_stub(walker, blob, entry) || !is_found)
        return RECOVERY_FAILED;
    *registers = caller;
    return RECOVERY_CALLER;
}

enum recovery recover_frame(struct java_walker *walker, struct registers *registers)
{
    uintptr_t pc = registers->value[REGISTER_PC];
    if (code_cache_is_interpreter(&walker->code, pc))
        return recover_interpreter(walker, registers);
    uintptr_t blob = code_cache_find_blob(&walker->code, pc);
    if (!blob)
        return RECOVERY_FAILED;
    if (blob_is_method(walker->jvm, blob))
        return recover_method(walker, blob, registers);
    return recover_stub(walker, blob, registers);
}
