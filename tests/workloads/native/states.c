/*
 * Has threads that spend the given seconds in known states. Each ends by printing its name and its
 * own account, in nanoseconds: its life, its CPU time, its wait for a CPU, the time in its read
 * calls; and then how often it blocked. Says "ready" first.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "workload.h"

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static int idle_pipe[2], pings[2], pongs[2];
static atomic_bool is_over;

struct role {
    const char *name;
    long long (*work)(void); /* returns the time in reads */
    int is_for_rally;
    pthread_t thread;
    long long born_ns;
};

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

OWN_FRAME static long long spin(void)
{
    while (!is_over)
        spin_steps(1000);
    return 0;
}

OWN_FRAME static long long await_lock(void)
{
    pthread_mutex_lock(&held);
    return pthread_mutex_unlock(&held);
}

OWN_FRAME static long long await_input(void)
{
    char byte;
    long long start_ns = now_ns();
    require(read(idle_pipe[0], &byte, 1) == 1, "the byte comes");
    return now_ns() - start_ns;
}

OWN_FRAME static long long nap(void)
{
    while (!is_over)
        usleep(2000);
    return 0;
}

/* Most of its reads are too short for any round to see. */
OWN_FRAME static long long nap_and_read(void)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    long long reading_ns = 0, expiries;
    while (!is_over) {
        usleep(20000);
        for (int i = 0; i < 5; i++) {
            long long start_ns = now_ns();
            timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 2000000}, NULL);
            require(read(timer, &expiries, sizeof(expiries)) > 0, "the timer expires");
            reading_ns += now_ns() - start_ns;
        }
    }
    return reading_ns;
}

OWN_FRAME static long long serve(void)
{
    char byte = 0;
    while (!is_over)
        require(write(pings[1], &byte, 1) == 1 && read(pongs[0], &byte, 1) == 1, "a rally");
    return close(pings[1]);
}

OWN_FRAME static long long answer(void)
{
    for (char byte; read(pings[0], &byte, 1) == 1;)
        require(write(pongs[1], &byte, 1) == 1, "an answer");
    return 0;
}

static struct role roles[] = {
    {.name = "spinner-1", .work = spin},
    {.name = "spinner-2", .work = spin},
    {.name = "locked-out", .work = await_lock},
    {.name = "reader", .work = await_input},
    {.name = "napper", .work = nap},
    {.name = "mixed", .work = nap_and_read},
    {.name = "server", .work = serve, .is_for_rally = 1},
    {.name = "answerer", .work = answer, .is_for_rally = 1},
};

static void *play(void *argument)
{
    const struct role *role = argument;
    pthread_setname_np(pthread_self(), role->name);
    long long reading_ns = role->work();

    char line[128] = "0 0";
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    require(!file || fgets(line, sizeof(line), file), "schedstat can be read");
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    printf("%s %lld %.0f %lld %lld %ld\n", role->name, now_ns() - role->born_ns,
           thread_seconds() * 1e9, strtoll(strchr(line, ' '), NULL, 10), reading_ns,
           usage.ru_nvcsw);
    if (file)
        fclose(file);
    return NULL;
}

/* With a second argument, there are only two threads, which wake each other as fast as they can. */
int main(int count, char **arguments)
{
    const size_t role_count = sizeof(roles) / sizeof(roles[0]);
    double seconds = seconds_asked(count, arguments);
    int is_rally = count > 2;
    cpu_set_t one_cpu;
    CPU_ZERO(&one_cpu);
    CPU_SET(sched_getcpu(), &one_cpu);
    require(sched_setaffinity(0, sizeof(one_cpu), &one_cpu) == 0, "we can keep to one CPU");
    require(pipe(idle_pipe) == 0 && pipe(pings) == 0 && pipe(pongs) == 0, "there are pipes");

    pthread_mutex_lock(&held);
    for (size_t i = 0; i < role_count; i++) {
        roles[i].born_ns = now_ns();
        if (roles[i].is_for_rally == is_rally)
            pthread_create(&roles[i].thread, NULL, play, &roles[i]);
    }
    puts("ready");
    fflush(stdout);
    usleep((useconds_t)(seconds * 1e6));

    is_over = 1;
    pthread_mutex_unlock(&held);
    require(write(idle_pipe[1], "", 1) == 1, "the byte goes");
    for (size_t i = 0; i < role_count; i++) {
        if (roles[i].is_for_rally == is_rally)
            pthread_join(roles[i].thread, NULL);
    }
}
