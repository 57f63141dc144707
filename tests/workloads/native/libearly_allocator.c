/* An allocator that takes a mutex, preloaded so that it does before any constructor has run. */

#include <pthread.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void *malloc(size_t size)
{
    pthread_mutex_lock(&mutex);
    void *memory = __libc_malloc(size);
    pthread_mutex_unlock(&mutex);
    return memory;
}

void *calloc(size_t nmemb, size_t size)
{
    pthread_mutex_lock(&mutex);
    void *memory = __libc_calloc(nmemb, size);
    pthread_mutex_unlock(&mutex);
    return memory;
}

__attribute__((constructor)) static void allocate_early(void)
{
    void *volatile memory = malloc(1);
    free(memory);
}
