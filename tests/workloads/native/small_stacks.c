/* Works with every signal blocked, on threads that have next to no stack left. */

#include <limits.h>
#include <pthread.h>
#include <signal.h>

#include "workload.h"

#define SPARE_BYTES 512

OWN_FRAME static void at_the_edge(void)
{
    spin_steps(3000000);
}

static void *run(void *unused)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);

    volatile char *filler = __builtin_alloca((char *)&size - (char *)lowest - SPARE_BYTES);
    at_the_edge();
    filler[0] = 1;
    return unused;
}

int main(int count, char **arguments)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);

    while ((double)clock() < seconds_asked(count, arguments) * CLOCKS_PER_SEC) {
        pthread_t thread;
        require(pthread_create(&thread, &attributes, run, NULL) == 0, "a thread starts");
        pthread_join(thread, NULL);
    }
    puts("threads ended well");
    return 0;
}
