/*
 * Nearly every frame has the same shape: the CFA is a register plus an offset, the return address
 * lies just under it, and a few preserved registers lie under that. Those are cached in 32 bytes
 * and applied without touching the module. The rest are worked out afresh each time.
 */
#include "unwind/unwind.h"

#include "unwind/expression.h"
#include "unwind/rules.h"

#define WORD_SIZE 8
#define CACHE_WAYS 2

static const uint8_t preserved_registers[] = {
    REGISTER_RBX, REGISTER_FP, REGISTER_R12, REGISTER_R13, REGISTER_R14, REGISTER_R15,
};
#define PRESERVED_COUNT sizeof(preserved_registers)
#define PRESERVED_MASK (1U << REGISTER_RBX | 1U << REGISTER_FP | 0xfU << REGISTER_R12)

enum frame_shape {
    SHAPE_USUAL,
    SHAPE_ROOT,
    SHAPE_NO_RULE,
};

struct __attribute__((may_alias)) cached_frame {
    uint64_t code_address;
    uint32_t identity;
    int32_t cfa_offset;
    int16_t saved_at[PRESERVED_COUNT]; /* from the CFA; 0 if the register is untouched */
    uint8_t cfa_register;
    uint8_t shape;
};
#define CACHE_SETS (CFI_CACHE_SIZE / (CACHE_WAYS * sizeof(struct cached_frame)))

static struct cached_frame *cache_set(struct cfi_cache *cache, uint64_t code_address)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    size_t set = ((code_address * golden_ratio) >> 40) % CACHE_SETS;
    return (struct cached_frame *)cache->storage + set * CACHE_WAYS;
}

static bool compress_rules(const struct frame_rules *rules, struct cached_frame *frame)
{
    if (rules->kind[REGISTER_PC] == RULE_UNDEFINED) {
        frame->shape = SHAPE_ROOT;
        return true;
    }
    if (rules->cfa_kind != RULE_IS_OFFSET || rules->kind[REGISTER_PC] != RULE_AT_OFFSET ||
        rules->operand[REGISTER_PC] != -WORD_SIZE)
        return false;
    for (unsigned number = 0; number < REGISTER_PC; number++)
        if (!(PRESERVED_MASK >> number & 1) && rules->kind[number] != RULE_DEFAULT)
            return false;

    for (size_t i = 0; i < PRESERVED_COUNT; i++) {
        uint8_t kind = rules->kind[preserved_registers[i]];
        int32_t offset = rules->operand[preserved_registers[i]];
        if (kind == RULE_AT_OFFSET && offset < 0 && offset >= INT16_MIN)
            frame->saved_at[i] = (int16_t)offset;
        else if (kind != RULE_DEFAULT && kind != RULE_SAME)
            return false;
    }
    frame->cfa_register = rules->cfa_register;
    frame->cfa_offset = rules->cfa_offset;
    frame->shape = SHAPE_USUAL;
    return true;
}

/*
 * Compilers leave a register's rule in force after the epilogue has popped it. The slot is then
 * under the stack pointer, where a copied stack has nothing, and the register is already right.
 */
static bool was_popped(const struct registers *registers, uint64_t slot)
{
    return registers->interrupted && slot < registers->value[REGISTER_SP];
}

static enum unwind_result step_usual_frame(const struct cached_frame *frame,
                                           const struct memory_view *stack,
                                           struct registers *registers)
{
    if (frame->shape != SHAPE_USUAL)
        return frame->shape == SHAPE_ROOT ? UNWIND_ROOT : UNWIND_NO_RULE;
    if (!registers_know(registers, frame->cfa_register))
        return UNWIND_FAILED;
    uint64_t cfa = registers->value[frame->cfa_register] + frame->cfa_offset;
    uint64_t return_address;
    if (cfa <= registers->value[REGISTER_SP] ||
        !memory_view_read(stack, cfa - WORD_SIZE, &return_address) || return_address == 0)
        return UNWIND_FAILED;

    registers->known &= PRESERVED_MASK;
    for (size_t i = 0; i < PRESERVED_COUNT; i++) {
        if (frame->saved_at[i] == 0)
            continue;
        uint64_t slot = cfa + frame->saved_at[i];
        uint64_t value;
        if (memory_view_read(stack, slot, &value))
            registers_set(registers, preserved_registers[i], value);
        else if (!was_popped(registers, slot))
            registers_forget(registers, preserved_registers[i]);
    }
    registers_set(registers, REGISTER_SP, cfa);
    registers_set(registers, REGISTER_PC, return_address);
    registers->interrupted = false;
    return UNWIND_STEPPED;
}

struct unusual_frame {
    const struct fde *fde;
    const struct frame_rules *rules;
    const struct memory_view *stack;
    const struct registers *registers;
    uint64_t cfa;
};

static bool copy_register(const struct unusual_frame *frame, uint32_t number, uint64_t *value)
{
    if (number >= REGISTER_COUNT || !registers_know(frame->registers, number))
        return false;
    *value = frame->registers->value[number];
    return true;
}

static bool evaluate(const struct unusual_frame *frame, int32_t distance, const uint64_t *initial,
                     uint64_t *value)
{
    struct scanner code = scanner_at(&frame->fde->table, frame->fde->address + distance);
    return expression_evaluate(code, frame->registers, frame->stack, initial, value);
}

static bool find_cfa(struct unusual_frame *frame)
{
    const struct frame_rules *rules = frame->rules;
    if (rules->cfa_kind == RULE_IS_EXPRESSION)
        return evaluate(frame, rules->cfa_expression, NULL, &frame->cfa);
    if (rules->cfa_kind != RULE_IS_OFFSET ||
        !copy_register(frame, rules->cfa_register, &frame->cfa))
        return false;
    frame->cfa += rules->cfa_offset;
    return true;
}

static bool recover_register(const struct unusual_frame *frame, unsigned number, uint64_t *value)
{
    int32_t operand = frame->rules->operand[number];
    bool is_preserved = PRESERVED_MASK >> number & 1;
    uint64_t slot = frame->cfa + operand;
    switch (frame->rules->kind[number]) {
    case RULE_DEFAULT:
        *value = frame->cfa;
        return number == REGISTER_SP || (is_preserved && copy_register(frame, number, value));
    case RULE_SAME:
        return number != REGISTER_PC && copy_register(frame, number, value);
    case RULE_IN_REGISTER:
        return copy_register(frame, operand, value);
    case RULE_IS_OFFSET:
        *value = slot;
        return true;
    case RULE_IS_EXPRESSION:
        return evaluate(frame, operand, &frame->cfa, value);
    case RULE_AT_EXPRESSION:
        if (!evaluate(frame, operand, &frame->cfa, &slot))
            return false;
        break;
    case RULE_AT_OFFSET:
        break;
    default:
        return false;
    }
    if (memory_view_read(frame->stack, slot, value))
        return true;
    return is_preserved && was_popped(frame->registers, slot) &&
           copy_register(frame, number, value);
}

static __attribute__((noinline)) enum unwind_result
step_unusual_frame(const struct fde *fde, const struct frame_rules *rules,
                   const struct memory_view *stack, struct registers *registers)
{
    struct unusual_frame frame = {fde, rules, stack, registers, 0};
    if (!find_cfa(&frame))
        return UNWIND_FAILED;
    struct registers caller = {.interrupted = fde->is_signal_frame};
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        uint64_t value;
        if (recover_register(&frame, number, &value))
            registers_set(&caller, number, value);
    }
    if (caller.value[REGISTER_PC] == 0 || !registers_know(&caller, REGISTER_SP))
        return UNWIND_FAILED;

    /* A leaf such as vfork holds its return address in a register, and so has no frame at all. */
    uint64_t lowest_sp = registers->value[REGISTER_SP] + !registers->interrupted;
    if (!fde->is_signal_frame && caller.value[REGISTER_SP] < lowest_sp)
        return UNWIND_FAILED;
    *registers = caller;
    return UNWIND_STEPPED;
}

static __attribute__((noinline)) enum unwind_result step_uncached(const struct cfi_module *module,
                                                                  struct cached_frame *set,
                                                                  const struct memory_view *stack,
                                                                  struct registers *registers)
{
    struct cached_frame frame = {
        .code_address = registers_code_address(registers),
        .identity = module->identity,
        .shape = SHAPE_NO_RULE,
    };
    struct fde fde;
    if (fde_find(module, frame.code_address, &fde)) {
        struct frame_rules rules;
        if (!frame_rules_at(&fde, frame.code_address, &rules))
            return UNWIND_FAILED;
        if (fde.is_signal_frame || !compress_rules(&rules, &frame))
            return step_unusual_frame(&fde, &rules, stack, registers);
    }
    set[1] = set[0];
    set[0] = frame;
    return step_usual_frame(&frame, stack, registers);
}

enum unwind_result unwind_by_cfi(const struct cfi_module *module, struct cfi_cache *cache,
                                 const struct memory_view *stack, struct registers *registers)
{
    if (!registers_know(registers, REGISTER_PC) || !registers_know(registers, REGISTER_SP))
        return UNWIND_FAILED;
    uint64_t code_address = registers_code_address(registers);
    struct cached_frame *set = cache_set(cache, code_address);
    for (unsigned way = 0; way < CACHE_WAYS; way++)
        if (set[way].code_address == code_address && set[way].identity == module->identity)
            return step_usual_frame(&set[way], stack, registers);
    return step_uncached(module, set, stack, registers);
}

enum unwind_result unwind_by_frame_pointer(const struct memory_view *stack,
                                           struct registers *registers)
{
    if (!registers_know(registers, REGISTER_FP) || !registers_know(registers, REGISTER_SP))
        return UNWIND_FAILED;
    uint64_t frame = registers->value[REGISTER_FP];
    if (frame == 0)
        return UNWIND_ROOT;
    uint64_t caller_frame;
    uint64_t return_address;
    if (frame % WORD_SIZE != 0 || frame < registers->value[REGISTER_SP] ||
        !memory_view_read(stack, frame, &caller_frame) ||
        !memory_view_read(stack, frame + WORD_SIZE, &return_address) || return_address == 0)
        return UNWIND_FAILED;

    /* Nothing says where this frame saved the other registers. */
    registers->known = 0;
    registers->interrupted = false;
    registers_set(registers, REGISTER_FP, caller_frame);
    registers_set(registers, REGISTER_SP, frame + 2 * WORD_SIZE);
    registers_set(registers, REGISTER_PC, return_address);
    return UNWIND_STEPPED;
}
