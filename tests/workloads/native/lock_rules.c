/*
 * Checks what POSIX and glibc promise of every kind of lock, and prints what they leave open, so
 * that two runs can be compared. Last it leaves waits in odd ways, and then idles.
 */

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define MARK 4242

static pthread_mutex_t mutex;
static sem_t is_held, may_release;
static sigjmp_buf escape;
static _Atomic pid_t waiter_tid;

static void make_mutex(int type, int robustness, int protocol)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    require(pthread_mutex_init(&mutex, &attributes) == 0, "the mutex can be made");
}

static struct timespec soon(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    time.tv_nsec += 2000000;
    return (struct timespec){time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

static void *hold(void *dies)
{
    pthread_mutex_lock(&mutex);
    sem_post(&is_held);
    sem_wait(&may_release);
    usleep(2000);
    if (!dies)
        pthread_mutex_unlock(&mutex);
    return NULL;
}

static pthread_t start_holder(void *dies)
{
    pthread_t holder;
    pthread_create(&holder, NULL, hold, dies);
    sem_wait(&is_held);
    return holder;
}

static void check_own_relocking(int type)
{
    require(pthread_mutex_lock(&mutex) == 0, "a free mutex is taken");
    if (type == PTHREAD_MUTEX_ERRORCHECK)
        require(pthread_mutex_lock(&mutex) == EDEADLK, "locking twice is an error");
    if (type == PTHREAD_MUTEX_RECURSIVE)
        require(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0, "it nests");
    require(pthread_mutex_unlock(&mutex) == 0, "the owner unlocks");
}

static void check_rivalry(void)
{
    pthread_t holder = start_holder(NULL);
    struct timespec real = soon(CLOCK_REALTIME), steady = soon(CLOCK_MONOTONIC);
    errno = MARK;
    require(pthread_mutex_timedlock(&mutex, &real) == ETIMEDOUT, "a timed lock times out");
    printf("%d ", pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &steady));
    sem_post(&may_release);
    errno = MARK;
    require(pthread_mutex_lock(&mutex) == 0 && errno == MARK, "a wait keeps errno");
    require(pthread_mutex_unlock(&mutex) == 0, "the waiter owns it");
    pthread_join(holder, NULL);
}

static void check_death(void)
{
    pthread_t holder = start_holder(&mutex);
    sem_post(&may_release);
    require(pthread_mutex_lock(&mutex) == EOWNERDEAD, "the owner's death is reported");
    pthread_join(holder, NULL);
    pthread_mutex_unlock(&mutex);
    for (int i = 0; i < 2; i++)
        require(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE, "it stays beyond recovery");
}

static void check_mutexes(int robustness, int protocol)
{
    const int types[] = {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK,
                         PTHREAD_MUTEX_ADAPTIVE_NP};
    for (size_t i = 0; i < sizeof(types) / sizeof(types[0]); i++) {
        make_mutex(types[i], robustness, protocol);
        check_own_relocking(types[i]);
        check_rivalry();
        if (robustness == PTHREAD_MUTEX_ROBUST)
            check_death();
    }
}

static void check_rwlock(void)
{
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    struct timespec real = soon(CLOCK_REALTIME), steady = soon(CLOCK_MONOTONIC);
    require(pthread_rwlock_wrlock(&lock) == 0, "a free lock is taken");
    require(pthread_rwlock_rdlock(&lock) == EDEADLK, "the writer cannot read");
    require(pthread_rwlock_wrlock(&lock) == EDEADLK, "the writer cannot write again");
    pthread_rwlock_unlock(&lock);
    require(pthread_rwlock_timedrdlock(&lock, &real) == 0, "a reader gets in");
    require(pthread_rwlock_clockrdlock(&lock, CLOCK_MONOTONIC, &steady) == 0, "and another");
    require(pthread_rwlock_timedwrlock(&lock, &real) == ETIMEDOUT, "readers keep a writer out");
    require(pthread_rwlock_clockwrlock(&lock, CLOCK_MONOTONIC, &steady) == ETIMEDOUT,
            "by any clock");
}

static void print_bad_deadlines(void)
{
    const struct timespec bad = {.tv_nsec = -1}, good = {0};
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    printf("%d ", pthread_rwlock_timedrdlock(&lock, &bad));
    printf("%d ", pthread_rwlock_clockwrlock(&lock, CLOCK_THREAD_CPUTIME_ID, &good));
    make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
    printf("%d ", pthread_mutex_clocklock(&mutex, CLOCK_THREAD_CPUTIME_ID, &good));
    printf("%d\n", pthread_mutex_timedlock(&mutex, &bad));
}

static void jump_out(int number)
{
    siglongjmp(escape, number);
}

OWN_FRAME static void *wait_in_vain(void *unused)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); /* NOLINT: what is being tested */
    waiter_tid = gettid();
    if (!sigsetjmp(escape, 1))
        pthread_mutex_lock(&mutex);
    waiter_tid = 0;
    for (;;)
        pause();
    return unused;
}

/* Long enough for a profiler to take the wait for one that may never end. */
static pthread_t start_waiter(void)
{
    pthread_t waiter;
    waiter_tid = 0;
    pthread_create(&waiter, NULL, wait_in_vain, NULL);
    while (!waiter_tid)
        usleep(1000);
    usleep(100000);
    return waiter;
}

static void leave_waits(double idle_seconds)
{
    make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
    pthread_mutex_lock(&mutex);
    pthread_t cancelled = start_waiter();
    pid_t child = fork();
    if (child == 0) {
        usleep((useconds_t)(idle_seconds * 1e6));
        _exit(0);
    }
    pthread_cancel(cancelled);
    pthread_join(cancelled, NULL);

    signal(SIGUSR1, jump_out);
    pthread_kill(start_waiter(), SIGUSR1);
    while (waiter_tid)
        usleep(1000);
    usleep((useconds_t)(idle_seconds * 1e6));
    require(waitpid(child, NULL, 0) == child, "the child ends");
}

int main(int count, char **arguments)
{
    sem_init(&is_held, 0, 0);
    sem_init(&may_release, 0, 0);
    check_rwlock();
    check_mutexes(PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
    check_mutexes(PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE);
    check_mutexes(PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_INHERIT);
    check_mutexes(PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_INHERIT);
    print_bad_deadlines();
    leave_waits(seconds_asked(count, arguments));
    return 0;
}
