/*
 * The truth here is the processor's. A workload is single-stepped while a shadow stack notes each
 * call and return, and at every instruction the walk must give that stack.
 */
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

#include <cmocka.h>

#include "sys/peek.h"
#include "unwind/unwind.h"

#define MAX_MODULES 64
#define MAX_DEPTH 256
#define TRAP_FLAG 0x100
#define LONGEST_INSTRUCTION 15

static struct cfi_module modules[MAX_MODULES];
static size_t module_count;
static struct cfi_cache cache;
static uint64_t stack_top;
static const struct cfi_module *vdso;

static int note_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct cfi_module *module = &modules[module_count++];
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uint64_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            module->eh_frame_hdr = start;
        if (segment->p_type != PT_LOAD)
            continue;
        if (module->memory.start == 0)
            module->memory.start = start;
        module->memory.end = start + segment->p_memsz;
    }
    module->identity = module_count;
    return module_count == MAX_MODULES;
}

static const struct cfi_module *module_at(uint64_t address)
{
    for (size_t i = 0; i < module_count; i++)
        if (address >= modules[i].memory.start && address < modules[i].memory.end)
            return &modules[i];
    return NULL;
}

static struct registers registers_of(const ucontext_t *context)
{
    static const int places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    struct registers registers = {.interrupted = true};
    for (int number = 0; number < REGISTER_COUNT; number++)
        registers_set(&registers, number, context->uc_mcontext.gregs[places[number]]);
    return registers;
}

/* The view starts at the stack pointer, as the stacks that the kernel copies do. */
static enum unwind_result step(uint64_t leaf_sp, struct registers *registers)
{
    struct memory_view stack = {leaf_sp, stack_top, 0};
    const struct cfi_module *module = module_at(registers_code_address(registers));
    return module ? unwind_by_cfi(module, &cache, &stack, registers) : UNWIND_NO_RULE;
}

static struct {
    struct registers calls[MAX_DEPTH]; /* as each caller will see them after the return */
    size_t depth;
    struct registers previous;
    bool checks_preserved;
    size_t checked;
    size_t checked_in_vdso;
    size_t wrong;
    uint64_t first_wrong_pc;
} trace;

static void follow_calls(const struct registers *now)
{
    uint64_t sp = now->value[REGISTER_SP];
    if (trace.depth > 0) {
        const uint64_t *caller = trace.calls[trace.depth - 1].value;
        trace.depth -= now->value[REGISTER_PC] == caller[REGISTER_PC] && sp == caller[REGISTER_SP];
    }
    uint64_t top = peek_u64(sp);
    uint64_t past_previous = top - trace.previous.value[REGISTER_PC];
    if (sp + 8 == trace.previous.value[REGISTER_SP] && past_previous > 0 &&
        past_previous <= LONGEST_INSTRUCTION && top != now->value[REGISTER_PC]) {
        struct registers *caller = &trace.calls[trace.depth++];
        *caller = trace.previous;
        caller->value[REGISTER_PC] = top;
    }
    trace.previous = *now;
}

static bool walk_matches_calls(struct registers registers)
{
    static const int compared[] = {REGISTER_PC,  REGISTER_SP,  REGISTER_RBX, REGISTER_FP,
                                   REGISTER_R12, REGISTER_R13, REGISTER_R14, REGISTER_R15};
    uint64_t leaf_sp = registers.value[REGISTER_SP];
    for (size_t level = trace.depth; level-- > 0;) {
        if (step(leaf_sp, &registers) != UNWIND_STEPPED)
            return false;
        for (size_t i = 0; i < (trace.checks_preserved ? 8 : 2); i++)
            if (!registers_know(&registers, compared[i]) ||
                registers.value[compared[i]] != trace.calls[level].value[compared[i]])
                return false;
    }
    return true;
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    struct registers registers = registers_of(context);
    uint64_t pc = registers.value[REGISTER_PC];
    follow_calls(&registers);
    if (trace.depth == 0)
        return;
    trace.checked++;
    trace.checked_in_vdso += module_at(pc) == vdso;
    if (!walk_matches_calls(registers) && trace.wrong++ == 0)
        trace.first_wrong_pc = pc;
}

static void check_every_instruction(void (*volatile workload)(void), bool checks_preserved)
{
    memset(&trace, 0, sizeof(trace));
    trace.checks_preserved = checks_preserved;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    __asm__ volatile("pushfq; orq %0, (%%rsp); popfq; nop" : : "i"(TRAP_FLAG) : "memory", "cc");
    workload();
    __asm__ volatile("pushfq; andq %0, (%%rsp); popfq" : : "i"(~TRAP_FLAG) : "memory", "cc");
    if (trace.wrong > 0)
        fail_msg("%zu of %zu walks were wrong, the first at %#lx in the module at %#lx",
                 trace.wrong, trace.checked, trace.first_wrong_pc,
                 module_at(trace.first_wrong_pc)->memory.start);
}

static int compare_texts(const void *one, const void *other)
{
    return strcoll(one, other);
}

static void use_libc(void)
{
    char texts[20][32];
    for (int i = 0; i < 20; i++)
        snprintf(texts[i], sizeof(texts[i]), "%d %s", i * 7919 % 23, "items");
    qsort(texts, 20, sizeof(texts[0]), compare_texts);
}

static void every_instruction_of_libc_the_plt_and_lazy_binding_unwinds(void **state)
{
    (void)state;
    check_every_instruction(use_libc, false);
    assert_true(trace.checked > 5000);
}

static void preserved_registers_are_recovered_at_every_instruction(void **state)
{
    (void)state;
    use_libc();
    check_every_instruction(use_libc, true);
    assert_true(trace.checked > 5000);
}

static void read_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static void the_vdso_unwinds(void **state)
{
    (void)state;
    check_every_instruction(read_clock, false);
    assert_true(trace.checked_in_vdso > 0);
}

/* Aligns its stack and keeps the old stack pointer in memory, as OpenSSL's assembly does. */
void realigning_function(void);
__asm__(".pushsection .text\n"
        "realigning_function: .cfi_startproc\n"
        "mov %rsp, %rax;      .cfi_def_cfa_register %rax\n"
        "push %rbx;           .cfi_offset %rbx, -16\n"
        "sub $200, %rsp; and $-64, %rsp\n"
        "mov %rax, 24(%rsp);  .cfi_escape 0x0f, 5, 0x77, 24, 0x06, 0x23, 8\n"
        "xor %eax, %eax; xor %ebx, %ebx\n"
        "call frameless_function\n"
        "mov 24(%rsp), %rsi;  .cfi_def_cfa %rsi, 8\n"
        "mov -8(%rsi), %rbx;  .cfi_restore %rbx\n"
        "mov %rsi, %rsp;      .cfi_def_cfa_register %rsp\n"
        "ret;                 .cfi_endproc\n"
        "frameless_function:  .cfi_startproc\n"
        "pop %rdi;            .cfi_adjust_cfa_offset -8; .cfi_register %rip, %rdi\n"
        "nop\n"
        "push %rdi;           .cfi_adjust_cfa_offset 8; .cfi_restore %rip\n"
        "ret;                 .cfi_endproc\n"
        ".popsection");

static void a_cfa_in_memory_and_a_return_address_in_a_register_unwind(void **state)
{
    (void)state;
    check_every_instruction(realigning_function, true);
    assert_int_equal(trace.checked, 16);
}

static struct {
    struct registers expected;
    struct registers found;
    enum unwind_result end;
} handled;

static void on_signal(int number, siginfo_t *info, void *interrupted)
{
    (void)number, (void)info;
    handled.expected = registers_of(interrupted);
    ucontext_t context;
    getcontext(&context);
    struct registers registers = registers_of(&context);
    registers.interrupted = false;
    uint64_t leaf_sp = registers.value[REGISTER_SP];
    while ((handled.end = step(leaf_sp, &registers)) == UNWIND_STEPPED)
        if (registers.interrupted)
            handled.found = registers;
}

static void a_walk_crosses_a_signal_frame_and_reaches_the_root(void **state)
{
    (void)state;
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    assert_int_equal(handled.end, UNWIND_ROOT);
    assert_int_equal(handled.found.known, handled.expected.known);
    assert_memory_equal(handled.found.value, handled.expected.value, sizeof(handled.found.value));
}

/* Code at 0x1000 to 0x1020 that pushes the frame pointer in its first byte. */
static const char debug_frame[] = "\x10\0\0\0\xff\xff\xff\xff\x01\0\x01\x78\x10" // the CIE
                                  "\x0c\x07\x08\x90\x01\0\0"                     // its program
                                  "\x1c\0\0\0\0\0\0\0"                           // the FDE
                                  "\0\x10\0\0\0\0\0\0\x20\0\0\0\0\0\0\0"         // its range
                                  "\x41\x0e\x10\x86\x02\0\0\0";                  // its program

static struct registers registers_at(uint64_t pc, uint64_t sp)
{
    struct registers registers = {.interrupted = true};
    registers_set(&registers, REGISTER_PC, pc);
    registers_set(&registers, REGISTER_SP, sp);
    return registers;
}

static void debug_frame_describes_a_copied_stack_with_or_without_an_index(void **state)
{
    (void)state;
    static const uint64_t words[] = {0xf00, 0xca11};
    const struct memory_view stack = {0x7000, 0x7010, (uintptr_t)words - 0x7000};
    struct cfi_module module = {
        .debug_frame = (const uint8_t *)debug_frame,
        .debug_frame_size = sizeof(debug_frame),
        .load_bias = 0x50000,
    };
    struct cfi_index_row row;
    assert_int_equal(unwind_list_unsorted(&module, &row, 1), 1);
    module.index = &row;
    for (module.index_count = 0; module.index_count <= 1; module.index_count++) {
        module.identity = MAX_MODULES + 1 + module.index_count;
        struct registers registers = registers_at(0x51020, 0x7000);
        assert_int_equal(unwind_by_cfi(&module, &cache, &stack, &registers), UNWIND_NO_RULE);
        registers = registers_at(0x51001, 0x7008);
        assert_int_equal(unwind_by_cfi(&module, &cache, &stack, &registers), UNWIND_FAILED);
        registers = registers_at(0x51001, 0x7000);
        assert_int_equal(unwind_by_cfi(&module, &cache, &stack, &registers), UNWIND_STEPPED);
        assert_int_equal(registers.value[REGISTER_PC], 0xca11);
        assert_int_equal(registers.value[REGISTER_FP], 0xf00);
        assert_int_equal(registers.value[REGISTER_SP], 0x7010);
        assert_int_equal(unwind_function_start(&module, 0x5101f), 0x51000);
    }
}

static void frame_pointers_lead_up_the_stack_only(void **state)
{
    (void)state;
    static const uint64_t words[] = {0x7010, 0xa, 0x7000, 0xb};
    const struct memory_view stack = {0x7000, 0x7020, (uintptr_t)words - 0x7000};
    struct registers registers = registers_at(1, 0x7000);
    registers_set(&registers, REGISTER_FP, 0x7000);
    assert_int_equal(unwind_by_frame_pointer(&stack, &registers), UNWIND_STEPPED);
    assert_int_equal(unwind_by_frame_pointer(&stack, &registers), UNWIND_STEPPED);
    assert_int_equal(registers.value[REGISTER_PC], 0xb);
    assert_int_equal(unwind_by_frame_pointer(&stack, &registers), UNWIND_FAILED);
    registers_set(&registers, REGISTER_FP, 0);
    assert_int_equal(unwind_by_frame_pointer(&stack, &registers), UNWIND_ROOT);
}

/* The copy of libc's tables ends at an unreadable page, so a read past the view would crash. */
static void damaged_tables_and_stacks_are_never_overrun(void **state)
{
    (void)state;
    struct cfi_module module = *module_at((uintptr_t)&getauxval);
    uint64_t code_start = module.memory.start;
    uint64_t code_size = module.eh_frame_hdr - code_start;
    const size_t size = 128 * 1024;
    uint8_t *copy = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(copy, size, PROT_READ | PROT_WRITE), 0);
    peek_bytes(copy, module.eh_frame_hdr, size);
    module.memory = (struct memory_view){module.eh_frame_hdr, module.eh_frame_hdr + size,
                                         (uintptr_t)copy - module.eh_frame_hdr};
    const struct memory_view stack = {0x7000, 0x7000 + size, (uintptr_t)copy - 0x7000};

    size_t stepped = 0;
    for (module.identity = 1000; module.identity < 201000; module.identity++) {
        if (module.identity % 10 == 0)
            copy[16 + random() % (size - 16)] = random();
        uint64_t sp = stack.end - random() % 1024;
        struct registers registers = registers_at(code_start + random() % code_size, sp);
        registers_set(&registers, REGISTER_FP, 0x7000 + random() % (2 * size));
        if (unwind_by_cfi(&module, &cache, &stack, &registers) != UNWIND_STEPPED)
            continue;
        stepped++;
        assert_true(registers.interrupted || registers.value[REGISTER_SP] >= sp);
    }
    assert_true(stepped > 0);
    munmap(copy, 2 * size);
}

int main(void)
{
    dl_iterate_phdr(note_module, NULL);
    stack_top = getauxval(AT_EXECFN);
    vdso = module_at(getauxval(AT_SYSINFO_EHDR));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_of_libc_the_plt_and_lazy_binding_unwinds),
        cmocka_unit_test(preserved_registers_are_recovered_at_every_instruction),
        cmocka_unit_test(the_vdso_unwinds),
        cmocka_unit_test(a_cfa_in_memory_and_a_return_address_in_a_register_unwind),
        cmocka_unit_test(a_walk_crosses_a_signal_frame_and_reaches_the_root),
        cmocka_unit_test(debug_frame_describes_a_copied_stack_with_or_without_an_index),
        cmocka_unit_test(frame_pointers_lead_up_the_stack_only),
        cmocka_unit_test(damaged_tables_and_stacks_are_never_overrun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
