/*
 * Prints "ready", waits for a line, and then gives the microseconds that interrupts take from each
 * second of its time. They show as short gaps in the clock; a long gap is another thread's turn.
 */

#include "workload.h"

#define SHORTEST_GAP 0.5e-6
#define LONGEST_GAP 100e-6

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char **arguments)
{
    double seconds = seconds_asked(count, arguments);
    puts("ready");
    fflush(stdout);
    getchar();

    double running = 0;
    double interrupted = 0;
    for (double last = now(); running < seconds;) {
        double gap = now() - last;
        last += gap;
        running += gap < LONGEST_GAP ? gap : 0;
        interrupted += gap > SHORTEST_GAP && gap < LONGEST_GAP ? gap : 0;
    }
    printf("%.0f\n", 1e6 * interrupted / running);
    return 0;
}
