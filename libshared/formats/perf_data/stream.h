/*
 * Cuts the bytes of a recording into records. It takes care of perf's own, unpacking those that
 * are compressed, and hands the kernel's to the session.
 */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "perf/session.h"

struct record_cutter {
    struct buffer partial; /* the start of a record that has not all arrived */
    uint64_t to_skip;      /* of the data that follows some records */
    uint64_t offset;       /* of the next record */
};

/* Set `session` and `stored.offset`, and zero the rest. */
struct perf_stream {
    struct perf_session *session;
    struct record_cutter stored;
    struct record_cutter unpacked;
    ZSTD_DCtx *decompressor;
    const char *damage; /* why nothing past `stored.offset` can be read */
    uint64_t malformed;
    bool has_trace_data;
};

void perf_stream_release(struct perf_stream *stream);

/* The bytes may end anywhere. Stop once `damage` is set. */
struct error *perf_stream_feed(struct perf_stream *stream, struct text bytes);

bool perf_stream_is_inside_record(const struct perf_stream *stream);
