/*
 * contended SECONDS mutex|timed|robust|rwlock|readers sleep|spin MICROSECONDS
 * A holder and two waiters share a lock. Prints how long the waiters waited, by their own clocks.
 * With 0 seconds it prints "ready", and runs a second of rounds for each SIGUSR1.
 */

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "workload.h"

#define WAITERS 2

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static bool is_timed, is_rwlock, holder_reads, holder_spins;
static long hold_ns;
static sem_t started[WAITERS], finished;
static _Atomic long waited_ns;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline __attribute__((always_inline)) void lock(bool reads)
{
    struct timespec far = {.tv_sec = time(NULL) + 3600};
    int failure;
    if (is_rwlock)
        failure = reads ? pthread_rwlock_rdlock(&rwlock) : pthread_rwlock_wrlock(&rwlock);
    else
        failure = is_timed ? pthread_mutex_timedlock(&mutex, &far) : pthread_mutex_lock(&mutex);
    require(!failure, "the lock is taken");
}

static void unlock(void)
{
    if (is_rwlock)
        pthread_rwlock_unlock(&rwlock);
    else
        pthread_mutex_unlock(&mutex);
}

OWN_FRAME static void pass_time(long length_ns)
{
    long end_ns = now_ns() + length_ns;
    if (!holder_spins)
        nanosleep(&(struct timespec){length_ns / 1000000000, length_ns % 1000000000}, NULL);
    while (now_ns() < end_ns)
        spin_steps(100);
}

OWN_FRAME static void hold_the_lock(void)
{
    lock(holder_reads);
    for (int i = 0; i < WAITERS; i++)
        sem_post(&started[i]);
    pass_time(hold_ns);
    unlock();
    sink++;
}

/* A holder's stack that is taken at the wrong moment lands here. */
OWN_FRAME static void hold_nothing(void)
{
    for (int i = 0; i < WAITERS; i++)
        sem_wait(&finished);
    pass_time(hold_ns < 10000000 ? hold_ns : 0);
    sink++;
}

OWN_FRAME static void want_the_lock(void)
{
    long start_ns = now_ns();
    lock(!holder_reads);
    waited_ns += now_ns() - start_ns;
    unlock();
}

static void *run_waiter(void *start)
{
    pthread_setname_np(pthread_self(), "waiter");
    for (;;) {
        sem_wait(start);
        want_the_lock();
        sem_post(&finished);
    }
    return NULL;
}

static void run_rounds(double seconds)
{
    waited_ns = 0;
    for (long end_ns = now_ns() + (long)(seconds * 1e9); now_ns() < end_ns;) {
        hold_the_lock();
        hold_nothing();
    }
    printf("waited %ld\n", waited_ns);
    fflush(stdout);
}

static void choose_lock(const char *kind)
{
    is_timed = strcmp(kind, "timed") == 0;
    holder_reads = strcmp(kind, "readers") == 0;
    is_rwlock = holder_reads || strcmp(kind, "rwlock") == 0;
    if (strcmp(kind, "robust") == 0) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
        pthread_mutex_init(&mutex, &attributes);
    }
}

int main(int count, char **arguments)
{
    double seconds = seconds_asked(count, arguments);
    choose_lock(count > 2 ? arguments[2] : "mutex");
    holder_spins = count > 3 && strcmp(arguments[3], "spin") == 0;
    hold_ns = 1000 * (count > 4 ? strtol(arguments[4], NULL, 10) : 100);

    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &go, NULL);
    pthread_setname_np(pthread_self(), "holder");
    sem_init(&finished, 0, 0);
    for (int i = 0; i < WAITERS; i++) {
        pthread_t waiter;
        sem_init(&started[i], 0, 0);
        pthread_create(&waiter, NULL, run_waiter, &started[i]);
    }
    if (seconds > 0) {
        run_rounds(seconds);
        return 0;
    }
    puts("ready");
    fflush(stdout);
    for (int number; sigwait(&go, &number) == 0;)
        run_rounds(1);
    return 0;
}
