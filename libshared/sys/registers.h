/* The general registers of x86-64, as far as a walk knows them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In DWARF's numbering. */
enum register_number {
    REGISTER_RAX,
    REGISTER_RDX,
    REGISTER_RCX,
    REGISTER_RBX,
    REGISTER_RSI,
    REGISTER_RDI,
    REGISTER_FP,
    REGISTER_SP,
    REGISTER_R8,
    REGISTER_R9,
    REGISTER_R10,
    REGISTER_R11,
    REGISTER_R12,
    REGISTER_R13,
    REGISTER_R14,
    REGISTER_R15,
    REGISTER_PC,
    REGISTER_COUNT,
};

struct registers {
    uint64_t value[REGISTER_COUNT];
    uint32_t known; /* a bit for each register */
    /* The pc is the next instruction to run, as in a signal's context, not a return address. */
    bool interrupted;
};

static inline bool registers_know(const struct registers *registers, enum register_number number)
{
    return (registers->known >> number) & 1;
}

static inline void registers_set(struct registers *registers, enum register_number number,
                                 uint64_t value)
{
    registers->value[number] = value;
    registers->known |= 1U << number;
}

static inline void registers_forget(struct registers *registers, enum register_number number)
{
    registers->known &= ~(1U << number);
}

/* An address inside the current instruction. A return address may already be the next function. */
static inline uint64_t registers_code_address(const struct registers *registers)
{
    return registers->value[REGISTER_PC] - !registers->interrupted;
}

/* The registers that a walk needs, at this point of the calling function. */
static inline __attribute__((always_inline)) struct registers registers_here(void)
{
    struct registers registers = {
        .known = 1U << REGISTER_RBX | 1U << REGISTER_FP | 1U << REGISTER_SP | 0xfU << REGISTER_R12 |
                 1U << REGISTER_PC,
        .interrupted = true,
    };
    __asm__ volatile("mov %%rbx, 3 * 8(%0)\n"
                     "mov %%rbp, 6 * 8(%0)\n"
                     "mov %%rsp, 7 * 8(%0)\n"
                     "mov %%r12, 12 * 8(%0)\n"
                     "mov %%r13, 13 * 8(%0)\n"
                     "mov %%r14, 14 * 8(%0)\n"
                     "mov %%r15, 15 * 8(%0)\n"
                     "lea 0(%%rip), %%rax\n"
                     "mov %%rax, 16 * 8(%0)"
                     :
                     : "D"(registers.value)
                     : "rax", "memory");
    return registers;
}
