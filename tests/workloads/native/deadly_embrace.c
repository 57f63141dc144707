/* Two threads each hold a mutex and wait for the other's. It ends after so many seconds. */

#include <pthread.h>
#include <unistd.h>

#include "workload.h"

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

OWN_FRAME static void *go_left(void *unused)
{
    pthread_setname_np(pthread_self(), "left");
    pthread_mutex_lock(&first);
    pthread_barrier_wait(&both_hold);
    pthread_mutex_lock(&second);
    return unused;
}

OWN_FRAME static void *go_right(void *unused)
{
    pthread_setname_np(pthread_self(), "right");
    pthread_mutex_lock(&second);
    pthread_barrier_wait(&both_hold);
    pthread_mutex_lock(&first);
    return unused;
}

/* It sleeps on a futex too, but for no lock. */
OWN_FRAME static void *idle(void *unused)
{
    pthread_mutex_lock(&idle_lock);
    for (;;)
        pthread_cond_wait(&never, &idle_lock);
    return unused;
}

int main(int count, char **arguments)
{
    double seconds = seconds_asked(count, arguments);
    pthread_t thread;
    pthread_barrier_init(&both_hold, NULL, 2);
    pthread_create(&thread, NULL, idle, NULL);
    pthread_create(&thread, NULL, go_left, NULL);
    pthread_create(&thread, NULL, go_right, NULL);
    /* A mutex's futex is 2 once it has a waiter. */
    while (*(volatile int *)&first != 2 || *(volatile int *)&second != 2)
        usleep(1000);
    puts("ready");
    fflush(stdout);
    usleep((useconds_t)(seconds * 1e6));
    return 0;
}
