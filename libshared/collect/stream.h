/* Turns the records of one process image into events. The records are not trusted. */
#pragma once

#include "cli/options.h"
#include "model/event.h"
#include "symbols/symbolizer.h"
#include "target/process.h"

/* What all the streams of a recording share. Its profile's facts get the counts of stacks. */
struct decoding {
    struct profile *profile;
    struct symbolizer *symbolizer;
    struct event_sink *sink;
    event_type_id event_type;
    uint32_t max_depth;
    const struct string_list *thread_globs;
    uint64_t unwanted_samples; /* of threads that match no glob */
};

struct stream;

/* Call this while the process waits for its handshake. */
struct stream *stream_create(pid_t pid);
void stream_destroy(struct stream *stream);

/* `records` are whole. A lane that makes no sense is ignored from then on; errors are the sink's.
 */
struct error *stream_decode(struct stream *stream, struct decoding *decoding, size_t lane,
                            struct text records);

uint64_t stream_decoded_samples(const struct stream *stream);
