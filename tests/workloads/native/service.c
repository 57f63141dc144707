/*
 * A program to attach to: `service SECONDS MODE [NUMBER]`. It prints "ready", and works until it
 * has used that much CPU time. Truth: in every mode, `heavy` takes three times as long as `light`.
 */

#include <alloca.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define SMALL_STACK (64 << 10)

static double seconds;
static long number;

static double process_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void announce(void)
{
    puts("ready");
    fflush(stdout);
}

OWN_FRAME static void heavy(double unit)
{
    spin_for(3 * unit);
}

OWN_FRAME static void light(double unit)
{
    spin_for(unit);
}

/* The cycle is the default interval, so a sampler with no jitter would see only one part. */
OWN_FRAME static void split(void)
{
    announce();
    while (process_seconds() < seconds) {
        double phase = thread_seconds() * 100;
        if (phase - (double)(long)phase < 0.75)
            heavy(0.00002);
        else
            light(0.00002);
    }
}

/* NUMBER is the frame's size in KiB. */
OWN_FRAME static void large_frame(void)
{
    size_t size = ((size_t)number << 10) + 1;
    volatile char *locals = alloca(size);
    memset((char *)locals, 1, size);
    split();
    sink += locals[0];
}

OWN_FRAME static void recurse(long depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        split();
    sink++;
}

static void deep(void)
{
    recurse(number);
}

static pthread_t start_thread(void *(*run)(void *))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_t thread;
    require(pthread_create(&thread, &attributes, run, NULL) == 0, "a thread starts");
    return thread;
}

static void *run_heavy(void *unused)
{
    pthread_setname_np(pthread_self(), "newcomer");
    heavy((double)number / 3e6);
    return unused;
}

/* `heavy` runs in new threads, which live for NUMBER microseconds. */
static void new_threads(void)
{
    announce();
    while (process_seconds() < seconds) {
        pthread_join(start_thread(run_heavy), NULL);
        light((double)number / 3e6);
    }
}

/* The same in child processes. */
static void children(void)
{
    announce();
    while (4 * process_seconds() < seconds) {
        if (fork() == 0) {
            run_heavy(NULL);
            _exit(0);
        }
        wait(NULL);
        light((double)number / 3e6);
    }
}

static void *stay_idle(void *unused)
{
    pause();
    return unused;
}

static void *run_leg(void *unused)
{
    pthread_detach(pthread_self());
    heavy(0.003);
    light(0.003);
    if (process_seconds() >= seconds)
        exit(0);
    start_thread(run_leg);
    return unused;
}

/* Beside NUMBER idle threads, each busy one starts the next and ends. */
static void relay(void)
{
    for (long i = 0; i < number; i++)
        start_thread(stay_idle);
    start_thread(run_leg);
    announce();
    stay_idle(NULL);
}

static void *run_split(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    split();
    exit(0);
    return unused;
}

/* The first thread has ended. */
static void orphan(void)
{
    start_thread(run_split);
    pthread_exit(NULL);
}

static void *spin_beside(void *unused)
{
    pthread_setname_np(pthread_self(), "bystander");
    spin_for(seconds);
    return unused;
}

/* Beside another busy thread. */
static void pair(void)
{
    start_thread(spin_beside);
    pthread_join(start_thread(run_split), NULL);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"split", split},       {"frame", large_frame}, {"deep", deep}, {"threads", new_threads},
        {"children", children}, {"orphan", orphan},     {"pair", pair}, {"relay", relay},
    };
    seconds = seconds_asked(count, arguments);
    number = count > 3 ? strtol(arguments[3], NULL, 10) : 0;
    for (size_t i = 0; count > 2 && i < sizeof(modes) / sizeof(modes[0]); i++) {
        if (strcmp(arguments[2], modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    require(0, "the second argument is a mode");
}
