/*
 * gaps SECONDS: reads the clock over and over, and prints the mean microseconds of the gaps in
 * which a signal was handled, from its interrupt to its return. It tells those from other gaps by
 * what they leave on the signal stack, which a profiler must have given it.
 */

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

/* A reading takes tens of nanoseconds, and an interrupt microseconds. */
#define LONGEST_STEP_NS 500
/* A longer gap is a pause of a virtual machine. */
#define LONGEST_GAP_NS 300000
#define WATCHED_WORDS 256

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long count_switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}

static bool wipe_signal_frame(const stack_t *stack)
{
    volatile long *top = (long *)((char *)stack->ss_sp + stack->ss_size);
    bool was_there = false;
    for (volatile long *word = top - WATCHED_WORDS; word < top; word++) {
        was_there |= *word != 0;
        *word = 0;
    }
    return was_there;
}

int main(int count, char **arguments)
{
    double wanted_ns = seconds_asked(count, arguments) * 1e9;
    long long stepping_ns = 0;
    long long lost_ns = 0;
    long signals = 0;
    stack_t stack = {0};
    syscall(SYS_sigaltstack, NULL, &stack);
    require(stack.ss_size > 0, "there is a signal stack");
    wipe_signal_frame(&stack);
    long switches = count_switches();
    for (long long last_ns = now_ns(); (double)stepping_ns < wanted_ns;) {
        long long step_ns = now_ns() - last_ns;
        if (step_ns <= LONGEST_STEP_NS) {
            stepping_ns += step_ns;
            last_ns += step_ns;
            continue;
        }
        long earlier_switches = switches;
        switches = count_switches();
        if (wipe_signal_frame(&stack) && switches == earlier_switches &&
            step_ns <= LONGEST_GAP_NS) {
            lost_ns += step_ns;
            signals++;
        }
        last_ns = now_ns();
    }
    require(signals > 0, "signals came");
    printf("%.1f\n", (double)lost_ns / (double)signals / 1000);
    return 0;
}
