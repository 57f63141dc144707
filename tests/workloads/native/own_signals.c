/* Uses every signal that the agent needs, and SIGPROF. Truth: all behaves as POSIX says. */

#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "workload.h"

static volatile sig_atomic_t traps, ticks;
static sigjmp_buf recovery;
static char signal_stack[16384];

static void on_trap(int number)
{
    traps += number == SIGTRAP;
}

static void on_tick(int number)
{
    ticks += number == SIGPROF;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    require(number == SIGSEGV && info->si_addr == (void *)24, "the only fault is our own");
    require((size_t)((char *)&number - signal_stack) < sizeof(signal_stack), "on our stack");
    siglongjmp(recovery, 1);
}

static void check_fresh_state(void)
{
    struct sigaction action;
    for (int number = 1; number < SIGSYS; number++) {
        sigaction(number, NULL, &action);
        require(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN, "no handler is set");
    }
    stack_t stack;
    sigaltstack(NULL, &stack);
    require(stack.ss_flags == SS_DISABLE, "no signal stack is set");
}

static void fault_once(void)
{
    struct sigaction action = {.sa_sigaction = on_fault,
                               .sa_flags = (int)(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND)};
    sigaction(SIGSEGV, &action, NULL);
    volatile int *volatile nowhere = (volatile int *)24;
    if (sigsetjmp(recovery, 1) == 0)
        *nowhere = 1;
    sigaction(SIGSEGV, NULL, &action);
    require(action.sa_handler == SIG_DFL, "the handler was reset");
}

static void skip_load(int number, siginfo_t *info, void *context)
{
    static const unsigned char LOAD[] = {0x8b, 0x00};
    greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    require(number == info->si_signo && memcmp((void *)*pc, LOAD, sizeof(LOAD)) == 0,
            "a fault is reported where it happened");
    *pc += sizeof(LOAD);
}

static void spin_and_fault(int number)
{
    spin_steps(500000);
    __asm__ volatile("movl (%%rax), %%eax" : "+a"(number));
}

/* As a JVM does, with a sample's signal pending. */
static void fault_in_handler(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = skip_load, .sa_flags = SA_SIGINFO},
              NULL);
    struct sigaction action = {.sa_handler = spin_and_fault};
    sigaddset(&action.sa_mask, SIGTRAP);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

static void trap_twice(void)
{
    int before = traps;
    signal(SIGTRAP, on_trap);
    __asm__ volatile("int3");
    require(traps == before + 1, "a breakpoint is handled");

    sigset_t all, old, now;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old);
    spin_steps(100000);
    raise(SIGTRAP);
    sigprocmask(SIG_BLOCK, NULL, &now);
    require(traps == before + 1 && sigismember(&now, SIGTRAP), "a blocked signal waits");
    sigprocmask(SIG_SETMASK, &old, NULL);
    require(traps == before + 2, "and arrives once unblocked");
}

OWN_FRAME static void work_with_default_actions(void)
{
    static const long DEFAULT_ACTION[4];
    syscall(SYS_rt_sigaction, SIGTRAP, DEFAULT_ACTION, NULL, sizeof(long));
    spin_steps(1000000);
}

OWN_FRAME static void work_with_alignment_checks(void)
{
    unsigned long long flags = __builtin_ia32_readeflags_u64();
    __builtin_ia32_writeeflags_u64(flags | 1 << 18);
    spin_steps(500000);
    __builtin_ia32_writeeflags_u64(flags);
}

int main(int count, char **arguments)
{
    double seconds = seconds_asked(count, arguments);
    check_fresh_state();
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof(signal_stack)}, NULL);
    signal(SIGPROF, on_tick);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);

    while (thread_seconds() < seconds || ticks < 10) {
        fault_once();
        fault_in_handler();
        trap_twice();
        work_with_default_actions();
        work_with_alignment_checks();
    }
    /* The timer counts whole ticks, which a busy machine deals out unevenly. */
    require(ticks < 300 * thread_seconds(), "SIGPROF comes only from our timer");
    puts("signals behaved");
    return 0;
}
