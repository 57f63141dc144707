/*
 * One recording. The caller's thread admits processes and drains their lanes, and never blocks.
 * A second thread names the frames and writes, so a slow output costs samples and nothing else.
 */
#pragma once

#include "collect/decoding.h"
#include "collect/images.h"
#include "collect/listener.h"
#include "collect/options.h"

/* Where events go. Both are used only on the writing thread, until recording_finish() returns. */
struct recording_output {
    struct event_sink *sink;
    struct error *(*flush)(void *context);
    void *context;
};

struct recording {
    const struct record_options *options;
    struct listener listener;
    struct images images;
    pid_t root_pid;
    bool has_root_joined;
    int64_t next_drain_ns;

    struct queue queue;
    pthread_t writing_thread;
    /* From the draining thread to the writing one, for the profile's facts. */
    _Atomic int64_t start_ns;
    _Atomic int64_t end_ns;
    _Atomic int64_t cpu_ns;
    _Atomic uint64_t agent_drops;

    struct recording_output output;
    struct decoding decoding;

    struct error *write_error;
    _Atomic bool has_failed;
};

/* Opens the socket, so that the invitation can go to a command. `recording` must not move. */
struct error *recording_open(struct recording *recording, const struct record_options *options,
                             const struct wire_settings *settings);

/* Settles the clock and starts the writing thread, in the state WIRE_WAITING. */
struct error *recording_start(struct recording *recording, pid_t root_pid, struct profile *profile,
                              struct recording_output output);

void recording_begin_sampling(struct recording *recording);

/* Call this when `listener.events` is readable, and by `next_drain_ns` on the monotonic clock. */
void recording_serve(struct recording *recording);

/* Stops the agents. `known_cpu_ns` is the processes' CPU time, if the caller knows it better. */
void recording_stop(struct recording *recording, int64_t known_cpu_ns);

/* After recording_stop(): waits until all is written, and returns the first failure to write. */
struct error *recording_finish(struct recording *recording);
