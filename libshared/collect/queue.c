#include "collect/queue.h"

#include "base/units.h"

void queue_init(struct queue *queue)
{
    *queue = (struct queue){.lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER,
                            .end = &queue->first};
}

void queue_send(struct queue *queue, struct batch *batch)
{
    pthread_mutex_lock(&queue->lock);
    batch->next = NULL;
    *queue->end = batch;
    queue->end = &batch->next;
    queue->size += sizeof(*batch) + batch->size;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->changed);
}

void queue_close(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->changed);
}

bool queue_receive(struct queue *queue, int64_t deadline_ns, struct batch **batch)
{
    struct timespec deadline = {deadline_ns / NS_PER_SECOND, deadline_ns % NS_PER_SECOND};
    pthread_mutex_lock(&queue->lock);
    while (!queue->first && !queue->is_closed) {
        if (pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC, &deadline) != 0)
            break;
    }

    *batch = queue->first;
    if (*batch) {
        queue->first = (*batch)->next;
        if (!queue->first)
            queue->end = &queue->first;
        queue->size -= sizeof(**batch) + (*batch)->size;
    }
    bool has_more = *batch || !queue->is_closed;
    pthread_mutex_unlock(&queue->lock);
    return has_more;
}
