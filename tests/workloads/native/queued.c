/* Has threads queued for locks whose holders never let go, says "ready", and waits. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "workload.h"

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t right;
static pthread_mutex_t idle = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t both_hold;
static _Atomic pid_t newest_tid;

struct role {
    const char *name;
    void (*work)(void *lock);
    void *lock;
};

OWN_FRAME static void keep_mutex(void *lock)
{
    pthread_mutex_lock(lock);
    sink += pause();
}

OWN_FRAME static void keep_writing(void *lock)
{
    pthread_rwlock_wrlock(lock);
    sink += pause();
}

OWN_FRAME static void keep_reading(void *lock)
{
    pthread_rwlock_rdlock(lock);
    sink += pause();
}

static void await_signal(void *lock)
{
    pthread_mutex_lock(lock);
    pthread_cond_wait(&never, lock);
}

static void lock_both(void *first)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both_hold);
    pthread_mutex_lock(first == &left ? &right : &left);
}

static const struct role ROLES[] = {
    {"owner", keep_mutex, &plain},       {"guest-1", keep_mutex, &plain},
    {"guest-2", keep_mutex, &plain},     {"guest-3", keep_mutex, &plain},
    {"author", keep_writing, &written},  {"editor", keep_writing, &written},
    {"critic", keep_reading, &written},  {"reader-1", keep_reading, &shared},
    {"reader-2", keep_reading, &shared}, {"writer", keep_writing, &shared},
    {"idle", await_signal, &idle},       {"left-first", lock_both, &left},
    {"right-first", lock_both, &right},
};

static void *play(void *argument)
{
    const struct role *role = argument;
    pthread_setname_np(pthread_self(), role->name);
    newest_tid = gettid();
    role->work(role->lock);
    return NULL;
}

static int is_asleep(pid_t tid)
{
    char path[64], stat[256] = "";
    snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
    FILE *file = fopen(path, "r");
    require(file && fgets(stat, sizeof(stat), file), "a thread's state can be read");
    fclose(file);
    return strstr(stat, ") S ") != NULL;
}

int main(void)
{
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&right, &robust);
    pthread_barrier_init(&both_hold, NULL, 2);

    for (size_t i = 0; i < sizeof(ROLES) / sizeof(ROLES[0]); i++) {
        pthread_t thread;
        newest_tid = 0;
        pthread_create(&thread, NULL, play, (void *)&ROLES[i]);
        while (!newest_tid || !is_asleep(newest_tid))
            usleep(1000);
    }
    puts("ready");
    fflush(stdout);
    pause();
}
