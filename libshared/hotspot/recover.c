#include "hotspot/recover.h"

#include "hotspot/continuation.h"
#include "hotspot/frame.h"
#include "hotspot/method.h"
#include "sys/peek.h"
#include "unwind/instruction.h"

#define MAX_STEPS 1500
/* More instructions than a barrier's slow path runs between two changes of the stack pointer. */
#define STEPS_AT_REST 64
#define THREAD_SIZE 4096
#define MAX_ADAPTER_GROWTH 4096

static uint64_t value_of(const struct emulator *emulator, enum register_number number)
{
    return registers_know(&emulator->registers, number) ? emulator->registers.value[number] : 0;
}

static struct emulator *start_emulator(struct java_walker *walker,
                                       const struct registers *registers)
{
    struct emulator *emulator = walker->emulator;
    emulator_start(emulator, registers);
    if (walker->thread) {
        emulator->thread =
            (struct memory_view){.start = walker->thread, .end = walker->thread + THREAD_SIZE};
        if (!registers_know(registers, REGISTER_R15))
            registers_set(&emulator->registers, REGISTER_R15, walker->thread);
    }
    return emulator;
}

static bool is_return_address(struct java_walker *walker, uintptr_t pc)
{
    if (pc < 1 << 16 || pc >= 1ULL << 47)
        return false;
    if (code_cache_is_interpreter(&walker->code, pc) || continuation_is_barrier(walker, pc))
        return true;
    uintptr_t blob = code_cache_find_blob(&walker->code, pc);
    if (blob && blob_is_method(walker->jvm, blob) &&
        (nmethod_has_safepoint_at(walker->jvm, blob, pc) ||
         nmethod_is_deopt_handler(walker->jvm, blob, pc)))
        return true;
    return (blob || !code_cache_contains(&walker->code, pc)) && instruction_follows_call(pc);
}

static bool take_caller(const struct emulator *emulator, uintptr_t pc, uintptr_t sp,
                        struct registers *caller)
{
    *caller = emulator->registers;
    caller->interrupted = false;
    registers_set(caller, REGISTER_PC, pc);
    registers_set(caller, REGISTER_SP, sp);
    return true;
}

/* A jump that passes a call on leaves the return address on top of the stack. */
static bool find_caller_on_top(struct java_walker *walker, struct registers *caller)
{
    const struct emulator *emulator = walker->emulator;
    uintptr_t sp = value_of(emulator, REGISTER_SP);
    uintptr_t pc = emulator_read(emulator, sp);
    return is_return_address(walker, pc) && take_caller(emulator, pc, sp + WORD, caller);
}

/* On the way to the interpreter the stack grows by the arguments, and r13 holds its old top. */
static bool find_caller_of_adapter(struct java_walker *walker, struct registers *caller)
{
    uintptr_t sender_sp = value_of(walker->emulator, REGISTER_R13);
    if (!find_caller_on_top(walker, caller))
        return false;
    if (sender_sp - caller->value[REGISTER_SP] < MAX_ADAPTER_GROWTH)
        caller->value[REGISTER_SP] = sender_sp;
    return true;
}

/* An exception handler is entered with its own frame on top, and the throwing pc in rdx. */
static bool find_thrower(struct java_walker *walker, struct registers *caller)
{
    const struct emulator *emulator = walker->emulator;
    uintptr_t pc = value_of(emulator, REGISTER_RDX);
    return code_cache_find_blob(&walker->code, pc) &&
           take_caller(emulator, pc, value_of(emulator, REGISTER_SP), caller);
}

static bool find_caller_at_return(struct java_walker *walker, struct registers *caller)
{
    /* Stubs overwrite their return address with a handler's, which is in the same method. */
    const struct emulator *emulator = walker->emulator;
    uintptr_t sp = value_of(emulator, REGISTER_SP);
    uintptr_t pc = value_of(emulator, REGISTER_PC);
    if (!pc)
        pc = peek_u64(sp - WORD);
    if (!code_cache_find_blob(&walker->code, pc) && !is_return_address(walker, pc))
        return false;
    return take_caller(emulator, pc, sp, caller);
}

/* Compiled methods */

static bool find_caller_of_whole_frame(const struct emulator *emulator, uint32_t frame_size,
                                       struct registers *caller)
{
    uintptr_t sp = value_of(emulator, REGISTER_SP);
    if (!sp || frame_size == 0)
        return false;
    sp += frame_size;
    *caller = frame_registers((struct frame){emulator_read(emulator, sp - WORD), sp,
                                             emulator_read(emulator, sp - 2 * WORD)});
    return true;
}

static bool run_method(struct java_walker *walker, uintptr_t nmethod, struct registers *caller)
{
    const struct jvm *jvm = walker->jvm;
    struct emulator *emulator = walker->emulator;
    uintptr_t exception_handler = nmethod + peek_i32(nmethod + jvm->nmethod.exception_offset);
    uint32_t frame_size = blob_frame_size(jvm, nmethod);
    int steps_at_rest = 0;

    for (int step = 0; step < MAX_STEPS; step++) {
        uintptr_t pc = value_of(emulator, REGISTER_PC);
        uintptr_t sp = value_of(emulator, REGISTER_SP);
        if (steps_at_rest == STEPS_AT_REST || pc == exception_handler ||
            nmethod_is_deopt_handler(jvm, nmethod, pc))
            return find_caller_of_whole_frame(emulator, frame_size, caller);

        enum emulator_event event = emulator_step(emulator);
        pc = value_of(emulator, REGISTER_PC);
        steps_at_rest = sp && value_of(emulator, REGISTER_SP) == sp ? steps_at_rest + 1 : 0;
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
        if ((is_indirect || event == EMULATOR_JUMPED) && find_caller_on_top(walker, caller))
            return true;
        if (!emulator_backtrack(emulator))
            break;
    }
    return false;
}

static bool is_call_stub(const struct jvm *jvm, uintptr_t nmethod, uintptr_t pc)
{
    uintptr_t first = nmethod + peek_i32(nmethod + jvm->nmethod.stub_offset);
    uintptr_t end = nmethod + peek_i32(nmethod + jvm->nmethod.exception_offset);
    return pc >= first && pc < end;
}

static enum recovery recover_method(struct java_walker *walker, uintptr_t nmethod,
                                    struct registers *registers)
{
    const struct jvm *jvm = walker->jvm;
    uintptr_t pc = registers->value[REGISTER_PC];
    struct registers caller;
    start_emulator(walker, registers);
    if (!run_method(walker, nmethod, &caller))
        caller = (struct registers){0};

    /* A call stub has no frame: its return address leads back into this very method. */
    uintptr_t frame_end = registers->value[REGISTER_SP] + blob_frame_size(jvm, nmethod);
    bool is_gone = caller.value[REGISTER_SP] < frame_end;
    bool is_stub = is_gone && caller.known && is_call_stub(jvm, nmethod, pc) &&
                   blob_contains(jvm, nmethod, caller.value[REGISTER_PC]);
    if (!is_stub) {
        int16_t complete_offset = (int16_t)peek_u16(nmethod + jvm->blob.frame_complete);
        bool is_in_prologue = (intptr_t)(pc - blob_code_begin(jvm, nmethod)) < complete_offset;
        enum site_kind kind = registers->interrupted ? SITE_INTERRUPTED : SITE_RETURN;
        const struct site *site = site_find(&walker->sites, &walker->code, walker->writer, pc,
                                            is_gone || is_in_prologue ? SITE_BOUNDARY : kind);
        if (!site || !site_push(&walker->sites, site, walker->writer))
            return RECOVERY_FAILED;
    }
    *registers = caller;
    return caller.known ? RECOVERY_WHOLE_CALLER : RECOVERY_FAILED;
}

/* The interpreter */

/*
 * Before a frame is built and after it is removed, fp is whatever the caller had in it, which may
 * be an interpreted frame further out. Such a frame recorded its sp when it made its call, and the
 * frames in between have taken the stack well below that.
 */
static bool is_innermost_frame(struct java_walker *walker, struct method *method)
{
    const struct emulator *emulator = walker->emulator;
    uintptr_t fp = value_of(emulator, REGISTER_FP);
    uintptr_t sp = value_of(emulator, REGISTER_SP);
    if (!sp || !jvm_is_pointer(fp) || fp + FRAME_METHOD < sp || fp >= emulator->stack.end ||
        fp >= walker->stack_end)
        return false;

    uintptr_t last_sp = emulator_read(emulator, fp + FRAME_LAST_SP);
    if ((intptr_t)last_sp < 0) /* an index, since JDK 22 */
        last_sp = fp + last_sp * WORD;
    if (last_sp > sp + WORD)
        return false;
    return method_read(walker->jvm, emulator_read(emulator, fp + FRAME_METHOD), method);
}

static enum recovery leave_interpreted_frame(struct java_walker *walker,
                                             const struct method *method,
                                             struct registers *registers)
{
    const struct emulator *emulator = walker->emulator;
    uintptr_t fp = value_of(emulator, REGISTER_FP);
    uintptr_t slot = fp + frame_bytecode_slot(walker->jvm);
    uintptr_t bytecode = value_of(emulator, REGISTER_R13);
    if (!method_contains(method, bytecode))
        bytecode = slot >= value_of(emulator, REGISTER_SP) ? emulator_read(emulator, slot) : 0;

    uint32_t bci = method_contains(method, bytecode) ? bytecode - method->bytecodes : 0;
    if (!wire_push(walker->writer,
                   method_frame(walker->jvm, walker->writer, method, WIRE_FRAME_INTERPRETED, bci)))
        return RECOVERY_FAILED;
    *registers = frame_registers((struct frame){
        .pc = emulator_read(emulator, fp + FRAME_RETURN_ADDRESS),
        .sp = emulator_read(emulator, fp + FRAME_SENDER_SP),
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
    uintptr_t pc = value_of(walker->emulator, REGISTER_PC);
    if (code_cache_is_interpreter(&walker->code, pc))
        return !is_interpreter;
    uintptr_t blob = code_cache_find_blob(&walker->code, pc);
    return !blob || blob_is_method(walker->jvm, blob);
}

/* `jump` is the address of the instruction that left, whose blob tells the convention. */
static bool find_caller(struct java_walker *walker, enum emulator_event event, uintptr_t jump,
                        struct registers *caller)
{
    const struct jvm *jvm = walker->jvm;
    if (event == EMULATOR_STUCK)
        return false;
    if (event == EMULATOR_RETURNED)
        return find_caller_at_return(walker, caller);
    if (event == EMULATOR_JUMPED)
        return find_caller_on_top(walker, caller);

    bool is_to_register = event == EMULATOR_JUMPED_TO_REGISTER;
    if (code_cache_is_interpreter(&walker->code, jump))
        return is_to_register ? find_thrower(walker, caller)
                              : find_caller_of_adapter(walker, caller);
    uintptr_t blob = code_cache_find_blob(&walker->code, jump);
    if (!blob)
        return false;
    if (blob_name_contains(jvm, blob, "adapters"))
        return find_caller_of_adapter(walker, caller);
    /* forward_exception is among the StubRoutines. */
    if (blob_name_contains(jvm, blob, "xception") || blob_name_contains(jvm, blob, "throw") ||
        blob_name_contains(jvm, blob, "StubRoutines"))
        return is_to_register && find_thrower(walker, caller);
    return find_caller_on_top(walker, caller);
}

static enum recovery recover_interpreter(struct java_walker *walker, struct registers *registers)
{
    struct emulator *emulator = start_emulator(walker, registers);
    for (int step = 0; step < MAX_STEPS; step++) {
        struct method method;
        if (is_innermost_frame(walker, &method))
            return leave_interpreted_frame(walker, &method, registers);

        uintptr_t pc = value_of(emulator, REGISTER_PC);
        enum emulator_event event = emulator_step(emulator);
        if (!has_left(walker, event, true))
            continue;
        /* The interpreter returns by a jump. */
        uintptr_t target = value_of(emulator, REGISTER_PC);
        if (event == EMULATOR_JUMPED_TO_REGISTER && is_return_address(walker, target)) {
            take_caller(emulator, target, value_of(emulator, REGISTER_SP), registers);
            return RECOVERY_CALLER;
        }
        if (find_caller(walker, event, pc, registers))
            return RECOVERY_CALLER;
        if (!emulator_backtrack(emulator))
            break;
    }
    return RECOVERY_FAILED;
}

/* Where the call before `return_address` went, if it says so in its own bytes, or 0. */
static uintptr_t call_target(const struct java_walker *walker, uintptr_t return_address)
{
    enum {
        CALL = 0xe8,
        CALL_SIZE = 5,
        LOAD_R10 = 0xba49,
        LOAD_AND_CALL_SIZE = 13
    };
    if (!code_cache_contains(&walker->code, return_address - LOAD_AND_CALL_SIZE))
        return 0;
    if (peek_u16(return_address - LOAD_AND_CALL_SIZE) == LOAD_R10)
        return peek_u64(return_address - LOAD_AND_CALL_SIZE + 2);
    if (peek_u8(return_address - CALL_SIZE) == CALL)
        return return_address + peek_i32(return_address - CALL_SIZE + 1);
    return 0;
}

/* Intrinsics run too long to emulate. Their fp is trusted if its caller called this very stub. */
static bool find_caller_by_frame_pointer(struct java_walker *walker, uintptr_t blob,
                                         const struct registers *registers,
                                         struct registers *caller)
{
    const uint32_t enter = 0xec8b4855; /* push rbp; mov rbp, rsp */
    uintptr_t fp = registers->value[REGISTER_FP];
    if (!registers_know(registers, REGISTER_FP) || fp < registers->value[REGISTER_SP] ||
        fp >= walker->stack_end || !jvm_is_pointer(fp))
        return false;
    uintptr_t return_address = peek_u64(fp + FRAME_RETURN_ADDRESS);
    uintptr_t entry = call_target(walker, return_address);
    if (!blob_contains(walker->jvm, blob, entry) || peek_u32(entry) != enter)
        return false;
    *caller = frame_registers((struct frame){return_address, fp + 2 * WORD, peek_u64(fp)});
    return true;
}

static bool run_stub(struct java_walker *walker, const struct registers *registers,
                     struct registers *caller)
{
    struct emulator *emulator = start_emulator(walker, registers);
    for (int step = 0; step < MAX_STEPS; step++) {
        uintptr_t pc = value_of(emulator, REGISTER_PC);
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
    bool is_found = find_caller_by_frame_pointer(walker, blob, registers, &caller) ||
                    run_stub(walker, registers, &caller);
    uintptr_t entry = is_found ? call_target(walker, caller.value[REGISTER_PC]) : 0;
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
