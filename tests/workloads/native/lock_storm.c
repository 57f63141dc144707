/*
 * lock_storm SECONDS [THREADS [mutex|read|write]]
 * Threads take one lock as fast as they can. Prints the nanoseconds that each turn took.
 */

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "workload.h"

#define MAX_THREADS 64
#define TURNS_PER_CHECK 1000

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static const char *kind = "mutex";
static int steps_inside;
static _Atomic bool is_over;
static _Atomic long turns;
static _Atomic long cpu_ns;

OWN_FRAME static void take_turns(void)
{
    for (int i = 0; i < TURNS_PER_CHECK; i++) {
        if (kind[0] == 'm') {
            pthread_mutex_lock(&mutex);
            spin_steps(steps_inside);
            pthread_mutex_unlock(&mutex);
        } else {
            (kind[0] == 'r' ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&rwlock);
            spin_steps(steps_inside);
            pthread_rwlock_unlock(&rwlock);
        }
    }
}

static void *run(void *unused)
{
    for (; !is_over; turns += TURNS_PER_CHECK)
        take_turns();
    cpu_ns += (long)(thread_seconds() * 1e9);
    return unused;
}

int main(int count, char **arguments)
{
    double seconds = seconds_asked(count, arguments);
    long thread_count = count > 2 ? strtol(arguments[2], NULL, 10) : 8;
    require(thread_count > 0 && thread_count <= MAX_THREADS, "there are 1 to 64 threads");
    kind = count > 3 ? arguments[3] : kind;
    steps_inside = thread_count > 1 ? 200 : 0;

    pthread_t threads[MAX_THREADS];
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    usleep((useconds_t)(seconds * 1e6));
    is_over = true;
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    /* A lone thread never waits, so its CPU time is the steadier measure. */
    printf("%.2f\n", (thread_count == 1 ? (double)cpu_ns : seconds * 1e9) / (double)turns);
    return 0;
}
