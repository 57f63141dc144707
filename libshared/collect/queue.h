/* Carries copies of the lanes from the draining thread to the one that symbolises and writes. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct stream;

struct batch {
    struct batch *next;
    struct stream *stream;
    bool ends_stream;
    uint64_t published_samples; /* when it ends the stream: by the agent's count */
    size_t lane;
    size_t size;
    uint8_t bytes[];
};

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct batch *first;
    struct batch **end;
    _Atomic size_t size;
    bool is_closed;
};

void queue_init(struct queue *queue);

/* Never waits. A batch comes from malloc, and passes to the receiver. */
void queue_send(struct queue *queue, struct batch *batch);
void queue_close(struct queue *queue);

/*
 * Waits for a batch until `deadline_ns` on the monotonic clock, and else gives NULL. Returns false
 * when the queue is closed and empty.
 */
bool queue_receive(struct queue *queue, int64_t deadline_ns, struct batch **batch);
