/* The first thread ends before the second, which therefore runs the exit handlers. */

#include <pthread.h>

#include "workload.h"

static double seconds;

static void *outlive(void *unused)
{
    spin_for(seconds);
    fputs("flushed at exit\n", stdout);
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    seconds = seconds_asked(count, arguments);
    require(pthread_create(&thread, NULL, outlive, NULL) == 0, "a thread starts");
    pthread_exit(NULL);
}
