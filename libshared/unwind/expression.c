#include "unwind/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 16
/* Branches can loop. */
#define MAX_OPERATIONS 256

struct evaluation {
    struct scanner code; /* its `failed` stands for the whole evaluation */
    uint64_t code_start;
    const struct registers *registers;
    const struct memory_view *memory;
    uint64_t values[MAX_DEPTH];
    unsigned depth;
};

static uint64_t fail(struct evaluation *evaluation)
{
    scanner_fail(&evaluation->code);
    return 0;
}

static void push(struct evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth == MAX_DEPTH)
        fail(evaluation);
    else
        evaluation->values[evaluation->depth++] = value;
}

static uint64_t pop(struct evaluation *evaluation)
{
    return evaluation->depth > 0 ? evaluation->values[--evaluation->depth] : fail(evaluation);
}

static uint64_t pick(struct evaluation *evaluation, unsigned below_top)
{
    if (below_top >= evaluation->depth)
        return fail(evaluation);
    return evaluation->values[evaluation->depth - 1 - below_top];
}

/* Moves the top value under the `count` values below it. */
static void sink_top(struct evaluation *evaluation, unsigned count)
{
    if (count >= evaluation->depth) {
        fail(evaluation);
        return;
    }
    uint64_t *slot = &evaluation->values[evaluation->depth - 1];
    for (; count > 0; count--, slot--) {
        uint64_t below = slot[-1];
        slot[-1] = slot[0];
        slot[0] = below;
    }
}

static uint64_t register_plus_offset(struct evaluation *evaluation, uint64_t number)
{
    if (number >= REGISTER_COUNT || !registers_know(evaluation->registers, number))
        return fail(evaluation);
    return evaluation->registers->value[number] + scanner_sleb(&evaluation->code);
}

static uint64_t dereference(struct evaluation *evaluation, unsigned size)
{
    if (size != 1 && size != 2 && size != 4 && size != 8)
        return fail(evaluation);
    struct scanner memory = scanner_at(evaluation->memory, pop(evaluation));
    uint64_t value = scanner_unsigned(&memory, size);
    return memory.failed ? fail(evaluation) : value;
}

static void branch(struct evaluation *evaluation, bool taken)
{
    struct scanner *code = &evaluation->code;
    uint64_t distance = scanner_signed(code, 2);
    uint64_t target = code->position + distance;
    if (code->failed || target < evaluation->code_start || target > code->end)
        fail(evaluation);
    else if (taken)
        code->position = target;
}

static uint64_t combine(struct evaluation *evaluation, uint8_t opcode)
{
    uint64_t right = pop(evaluation);
    uint64_t left = pop(evaluation);
    switch (opcode) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_div:
        if (right == 0)
            return fail(evaluation);
        return (int64_t)right == -1 ? -left : (uint64_t)((int64_t)left / (int64_t)right);
    case DW_OP_mod:
        return right ? left % right : fail(evaluation);
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return (int64_t)left >> (right < 64 ? right : 63);
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        return fail(evaluation);
    }
}

/* The operations that push one value. */
static uint64_t compute(struct evaluation *evaluation, uint8_t opcode)
{
    struct scanner *code = &evaluation->code;
    switch (opcode) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return opcode - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_const8s: {
        /* They come in pairs of unsigned and signed, of doubling size. */
        unsigned size = 1U << ((opcode - DW_OP_const1u) / 2);
        bool is_signed = (opcode - DW_OP_const1u) % 2;
        return is_signed ? (uint64_t)scanner_signed(code, size) : scanner_unsigned(code, size);
    }
    case DW_OP_constu:
        return scanner_uleb(code);
    case DW_OP_consts:
        return scanner_sleb(code);
    case DW_OP_breg0 ... DW_OP_breg31:
        return register_plus_offset(evaluation, opcode - DW_OP_breg0);
    case DW_OP_bregx:
        return register_plus_offset(evaluation, scanner_uleb(code));
    case DW_OP_dup:
        return pick(evaluation, 0);
    case DW_OP_over:
        return pick(evaluation, 1);
    case DW_OP_pick:
        return pick(evaluation, scanner_byte(code));
    case DW_OP_deref:
        return dereference(evaluation, sizeof(uint64_t));
    case DW_OP_deref_size:
        return dereference(evaluation, scanner_byte(code));
    case DW_OP_plus_uconst:
        return pop(evaluation) + scanner_uleb(code);
    case DW_OP_neg:
        return -pop(evaluation);
    case DW_OP_not:
        return ~pop(evaluation);
    case DW_OP_abs: {
        uint64_t value = pop(evaluation);
        return (int64_t)value < 0 ? -value : value;
    }
    default:
        return combine(evaluation, opcode);
    }
}

static void run_operation(struct evaluation *evaluation, uint8_t opcode)
{
    switch (opcode) {
    case DW_OP_nop:
        break;
    case DW_OP_drop:
        pop(evaluation);
        break;
    case DW_OP_swap:
        sink_top(evaluation, 1);
        break;
    case DW_OP_rot:
        sink_top(evaluation, 2);
        break;
    case DW_OP_skip:
        branch(evaluation, true);
        break;
    case DW_OP_bra:
        branch(evaluation, pop(evaluation) != 0);
        break;
    default:
        push(evaluation, compute(evaluation, opcode));
    }
}

bool expression_evaluate(struct scanner code, const struct registers *registers,
                         const struct memory_view *stack, const uint64_t *initial, uint64_t *result)
{
    uint64_t length = scanner_uleb(&code);
    struct evaluation evaluation = {.registers = registers, .memory = stack};
    evaluation.code = scanner_take(&code, length);
    evaluation.code_start = evaluation.code.position;
    if (initial)
        push(&evaluation, *initial);

    for (unsigned count = 0; scanner_has_more(&evaluation.code); count++) {
        if (count == MAX_OPERATIONS)
            return false;
        run_operation(&evaluation, scanner_byte(&evaluation.code));
    }
    *result = pop(&evaluation);
    return !evaluation.code.failed;
}
