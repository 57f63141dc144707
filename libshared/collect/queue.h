/* Carries copies of the samples from the draining thread to the one that symbolises and writes. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct batch;
struct decoding;
struct renewal;

/* The writing thread's half of something that is sampled. Embedded as a first member. */
struct source {
    /* Sends the batch's events to the sink, whose failures are the only errors. */
    struct error *(*decode)(struct source *source, struct decoding *decoding,
                            const struct batch *batch);
    /* For the last batch, even after a failure. Counts what was never decoded, and frees all. */
    void (*end)(struct source *source, struct decoding *decoding, const struct batch *batch);
    /* Renews or forgets every id of the profile that it holds. NULL if it holds none. */
    void (*renew)(struct source *source, struct renewal *renewal);
};

struct batch {
    struct batch *next;
    struct source *source;
    bool is_last;
    bool is_checkpoint; /* has no bytes, and asks the source for the events that it holds back */
    uint64_t published_samples; /* in the last batch: how many the producer counted */
    size_t lane;
    size_t size;
    uint8_t bytes[];
};

/* Past this, producers leave their buffers to fill, and drops are counted there. */
#define QUEUE_LIMIT (64 << 20)

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct batch *first;
    struct batch **end;
    _Atomic size_t size;
    _Atomic uint32_t halvings_for_memory; /* see slowdown.h */
    bool is_closed;
};

void queue_init(struct queue *queue);

/* Never waits. A batch comes from malloc, and passes to the receiver. */
void queue_send(struct queue *queue, struct batch *batch);

/* Lets the receiver sleep on while little is waiting. It works faster on much at a time. */
void queue_send_quietly(struct queue *queue, struct batch *batch);

/* Sends a batch with a copy of the bytes. */
void queue_send_copy(struct queue *queue, struct source *source, const void *bytes, size_t size);

void queue_close(struct queue *queue);

/* Waits for a batch. Returns NULL when the queue is closed and empty. */
struct batch *queue_receive(struct queue *queue);
