#include "collect/queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define SIZE_WORTH_WAKING (128 << 10)

void queue_init(struct queue *queue)
{
    *queue = (struct queue){.lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER,
                            .end = &queue->first};
}

/* Returns the queue's size. */
static size_t append(struct queue *queue, struct batch *batch)
{
    pthread_mutex_lock(&queue->lock);
    batch->next = NULL;
    *queue->end = batch;
    queue->end = &batch->next;
    queue->size += sizeof(*batch) + batch->size;
    size_t size = queue->size;
    pthread_mutex_unlock(&queue->lock);
    return size;
}

void queue_send(struct queue *queue, struct batch *batch)
{
    append(queue, batch);
    pthread_cond_signal(&queue->changed);
}

void queue_send_quietly(struct queue *queue, struct batch *batch)
{
    if (append(queue, batch) >= SIZE_WORTH_WAKING)
        pthread_cond_signal(&queue->changed);
}

void queue_send_copy(struct queue *queue, struct source *source, const void *bytes, size_t size)
{
    struct batch *batch = memory_require(malloc(sizeof(*batch) + size));
    *batch = (struct batch){.source = source, .size = size};
    memcpy(batch->bytes, bytes, size);
    queue_send(queue, batch);
}

void queue_close(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->changed);
}

struct batch *queue_receive(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->first && !queue->is_closed)
        pthread_cond_wait(&queue->changed, &queue->lock);

    struct batch *batch = queue->first;
    if (batch) {
        queue->first = batch->next;
        if (!queue->first)
            queue->end = &queue->first;
        queue->size -= sizeof(*batch) + batch->size;
    }
    pthread_mutex_unlock(&queue->lock);
    return batch;
}
