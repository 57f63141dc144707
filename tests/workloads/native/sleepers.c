/*
 * Threads that each wait in one known way for SECONDS of wall time, under that way's name. The
 * first thread spins for 2 ms in every 10, and prints the share that it measured; then that
 * share with the time in which it had woken but had no CPU.
 *
 * usage: sleepers SECONDS [IDLE_THREADS]
 *
 * With IDLE_THREADS, that many more sleep throughout, but for one that moves halfway. PERIOD in
 * the environment replaces the 10 ms, in seconds.
 */

#include <alloca.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "workload.h"

#define BURST 0.002

static double seconds;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *on_pipe(void *name)
{
    int ends[2];
    char byte;
    prctl(PR_SET_NAME, name);
    require(pipe(ends) == 0 && read(ends[0], &byte, 1) == 1, "the pipe stays silent");
    return NULL;
}

static void *on_mutex(void *name)
{
    prctl(PR_SET_NAME, name);
    pthread_mutex_lock(&held);
    return NULL;
}

static void *on_condition(void *name)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    prctl(PR_SET_NAME, name);
    pthread_mutex_lock(&mutex);
    while (pthread_cond_wait(&never, &mutex) == 0)
        sink++;
    return NULL;
}

/* Neither poll() nor pause() saves the frame pointer that these two need. */
static OWN_FRAME void fixed_frame(void)
{
    volatile char locals[200] = {0};
    poll(NULL, 0, -1);
    sink += locals[0] + (unsigned long)__builtin_frame_address(0);
}

static OWN_FRAME void varying_frame(size_t size)
{
    volatile char *locals = alloca(size);
    locals[0] = 0;
    pause();
    sink += locals[0];
}

static void *in_fixed_frame(void *name)
{
    prctl(PR_SET_NAME, name);
    fixed_frame();
    return NULL;
}

static void *in_varying_frame(void *name)
{
    prctl(PR_SET_NAME, name);
    varying_frame(1000 + sink % 2);
    return NULL;
}

static OWN_FRAME void first_half(void)
{
    usleep((useconds_t)(seconds / 2 * 1e6));
    sink++;
}

static void *move_halfway(void *name)
{
    prctl(PR_SET_NAME, name);
    first_half();
    pause();
    return NULL;
}

static void start(void *(*run)(void *), const char *name)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, run, (void *)name) == 0, "a thread starts");
}

static OWN_FRAME void busy(double until)
{
    while (wall_seconds() < until)
        spin_steps(100);
}

static OWN_FRAME void idle(double until)
{
    struct timespec time = {(time_t)until, (long)((until - (double)(time_t)until) * 1e9)};
    require(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == 0, "no EINTR");
}

int main(int count, char **arguments)
{
    seconds = seconds_asked(count, arguments);
    pthread_mutex_lock(&held);
    start(on_pipe, "pipe");
    start(on_mutex, "mutex");
    start(on_condition, "condition");
    start(in_fixed_frame, "fixed");
    start(in_varying_frame, "varying");
    long idlers = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    for (long i = 0; i < idlers; i++)
        start(i + 1 < idlers ? in_fixed_frame : move_halfway, i + 1 < idlers ? "idle" : "mover");
    setbuf(stdout, NULL);
    puts("ready");

    const double period = strtod(getenv("PERIOD") ?: "0.010", NULL);
    double first = wall_seconds(), in_busy = 0, asleep = 0;
    for (long tick = 0; (double)tick * period < seconds; tick++) {
        double due = first + (double)tick * period, began = wall_seconds();
        busy(due + BURST);
        double ended = wall_seconds();
        in_busy += ended - began;
        asleep += ended < due + period ? due + period - ended : 0;
        idle(due + period);
    }
    double length = wall_seconds() - first;
    printf("%.0f %.0f\n", 100 * in_busy / length, 100 - 100 * asleep / length);
    return 0;
}
