#include "collect/stream.h"

#include <stdlib.h>

#include "base/cursor.h"
#include "base/map.h"
#include "base/memory.h"
#include "collect/agent_event.h"
#include "collect/allocations.h"
#include "collect/generated_code.h"
#include "collect/java_names.h"
#include "collect/lane.h"
#include "collect/lock_waits.h"
#include "collect/native_memory.h"
#include "collect/pauses.h"
#include "collect/perf_map.h"
#include "collect/sched.h"
#include "collect/spans.h"
#include "collect/taps/taps.h"
#include "collect/wall.h"
#include "target/process.h"
#include "wire/records.h"
#include "wire/shared.h"

/* Over ten minutes of CPU time at the highest rate. */
#define MAX_SAMPLE_COUNT (1 << 24)
/* So that a time and a duration can be added. */
#define LATEST_TIME_NS (INT64_MAX / 2)

struct stream {
    struct source source;
    struct process process;
    uint64_t decoded_samples;
    struct wall wall;
    struct lock_waits locks;
    struct sched sched;
    struct generated_code generated;
    bool is_code_map_ours;
    struct perf_map perf_map;
    struct tallies *tallies; /* or NULL; it outlives the stream */
    struct spans spans;
    struct allocations allocations;
    struct lane lanes[WIRE_LANE_COUNT];
};

static struct error *decode_sample(struct stream *stream, struct decoding *decoding,
                                   struct lane *lane, struct cursor *body)
{
    struct wire_sample sample;
    cursor_copy(body, &sample, sizeof(sample));
    const uint64_t *thread = map_find(&lane->threads, sample.tid);
    if (body->failed || !thread || sample.count > MAX_SAMPLE_COUNT ||
        !lane_decode_stack(decoding, lane, &sample, body)) {
        cursor_fail(body);
        return NULL;
    }
    stream->decoded_samples += sample.count;
    struct cpu_sample decoded = {
        .thread = (thread_id)*thread,
        .stack = lane_stack(lane),
        .quality = lane_stack_quality(lane),
        .time_ns = sample.time_ns,
        .count = sample.count,
        .cpu_plus_one = (uint16_t)sample.cpu_plus_one,
    };
    return decoding_emit(decoding, &decoded);
}

static struct error *take_event(struct stream *stream, struct decoding *decoding,
                                const struct agent_event *event)
{
    taps_take_walk(decoding->taps, stream->process.pid, event);
    if (event->sent.kind == WIRE_EVENT_FLIGHT)
        flights_take(&decoding->flights, &stream->process, event->sent.detail,
                     profile_text(decoding->profile, event->name));
    struct error *error = lock_waits_take(&stream->locks, decoding, event);
    if (!error)
        error = sched_take(&stream->sched, decoding, event);
    if (!error)
        error = spans_take(&stream->spans, decoding, event);
    if (!error)
        error = native_memory_take(&stream->process, decoding, event);
    if (!error)
        error = allocations_take(&stream->allocations, decoding, event);
    if (!error)
        error = tallies_take(stream->tallies, decoding, event);
    if (!error)
        error = pauses_take(&stream->process, decoding, event);
    return error ? error : wall_take(&stream->wall, decoding, event);
}

/* Writes out what is being held back, with the waits that still go on. */
static struct error *settle(struct stream *stream, struct decoding *decoding)
{
    struct error *error = lock_waits_settle(&stream->locks, decoding);
    if (!error)
        error = sched_settle(&stream->sched, decoding);
    if (!error)
        error = spans_settle(&stream->spans, &stream->process, decoding);
    return error ? error : wall_settle(&stream->wall, decoding);
}

static struct error *decode_event(struct stream *stream, struct decoding *decoding,
                                  struct lane *lane, struct cursor *body)
{
    struct agent_event event = {0};
    cursor_copy(body, &event.sent, sizeof(event.sent));
    struct text name = cursor_take(body, event.sent.name_length);
    struct wire_sample sample;
    if (cursor_remaining(body) >= sizeof(sample)) {
        cursor_copy(body, &sample, sizeof(sample));
        if (!lane_decode_stack(decoding, lane, &sample, body))
            cursor_fail(body);
        event.stack = body->failed ? STACK_NONE : lane_stack(lane);
        event.quality = lane_stack_quality(lane);
    }
    if (event.sent.kind >= WIRE_EVENT_KIND_COUNT || event.sent.tid >= PID_LIMIT ||
        event.sent.time_ns < 0 || event.sent.time_ns > LATEST_TIME_NS ||
        event.sent.duration_ns > LATEST_TIME_NS)
        cursor_fail(body);
    if (body->failed)
        return NULL;

    if (event.sent.kind == WIRE_EVENT_CODE && decoding->settings->subjects & WIRE_PERF_MAP) {
        perf_map_add(&stream->perf_map, event.sent.address, event.sent.id, name);
        return NULL;
    }
    stream->is_code_map_ours |= event.sent.kind == WIRE_EVENT_CODE_MAP_IS_OURS;

    const uint64_t *thread = map_find(&lane->threads, event.sent.tid);
    event.thread = thread ? (thread_id)*thread : 0;
    event.name = name.length > 0 ? java_names_intern(decoding->profile, name) : 0;
    return take_event(stream, decoding, &event);
}

static struct cursor take_record(struct cursor *batch, uint32_t *type)
{
    struct wire_record record;
    cursor_copy(batch, &record, sizeof(record));
    struct text content = cursor_take(batch, record.size - sizeof(record));
    *type = record.type;
    return cursor_over(content.data, content.length);
}

static bool has_generated_frame(struct cursor sample)
{
    cursor_take(&sample, sizeof(struct wire_sample));
    while (!sample.failed && cursor_remaining(&sample) > 0) {
        if (wire_frame_kind(cursor_u64(&sample)) == WIRE_FRAME_GENERATED)
            return true;
    }
    return false;
}

bool stream_batch_can_wait(const struct batch *batch)
{
    struct cursor cursor = cursor_over(batch->bytes, batch->size);
    while (!cursor.failed && cursor_remaining(&cursor) > 0) {
        uint32_t type;
        struct cursor body = take_record(&cursor, &type);
        if (type == WIRE_RECORD_MODULE || type == WIRE_RECORD_EVENT ||
            (type == WIRE_RECORD_SAMPLE && has_generated_frame(body)))
            return false;
    }
    return true;
}

static struct error *decode_batch(struct source *source, struct decoding *decoding,
                                  const struct batch *batch)
{
    struct stream *stream = (struct stream *)source;
    if (batch->is_checkpoint)
        return settle(stream, decoding);
    if (batch->lane == SCHED_LANE)
        return sched_take_batch(&stream->sched, decoding, batch);
    struct lane *lane = &stream->lanes[batch->lane];
    generated_code_may_have_grown(&stream->generated);
    struct cursor cursor = cursor_over(batch->bytes, batch->size);
    struct error *error = NULL;
    while (!error && !lane->is_broken && cursor_remaining(&cursor) > 0) {
        uint32_t type;
        struct cursor body = take_record(&cursor, &type);
        if (type == WIRE_RECORD_SAMPLE)
            error = decode_sample(stream, decoding, lane, &body);
        else if (type == WIRE_RECORD_EVENT)
            error = decode_event(stream, decoding, lane, &body);
        else if (type == WIRE_RECORD_RESET)
            lane_forget_ids(lane);
        else
            lane_decode_definition(decoding, lane, type, &body);
        lane->is_broken = cursor.failed || body.failed;
    }
    perf_map_write(&stream->perf_map, &stream->process, false);
    return error;
}

static void end_stream(struct source *source, struct decoding *decoding, const struct batch *batch)
{
    struct stream *stream = (struct stream *)source;
    if (batch->published_samples > stream->decoded_samples)
        decoding->undecoded_samples += batch->published_samples - stream->decoded_samples;
    for (size_t i = 0; i < WIRE_LANE_COUNT; i++)
        lane_release(&stream->lanes[i]);
    wall_release(&stream->wall);
    allocations_release(&stream->allocations);
    lock_waits_release(&stream->locks);
    sched_release(&stream->sched);
    spans_release(&stream->spans);
    struct guest_file code_map;
    if (stream->is_code_map_ours && process_place_code_map(&stream->process, &code_map))
        root_remove(&stream->process.root, &code_map);
    generated_code_release(&stream->generated);
    perf_map_write(&stream->perf_map, &stream->process, true);
    perf_map_release(&stream->perf_map);
    process_release(&stream->process);
    free(stream);
}

static void renew_stream(struct source *source, struct renewal *renewal)
{
    struct stream *stream = (struct stream *)source;
    for (size_t i = 0; i < WIRE_LANE_COUNT; i++)
        lane_renew(&stream->lanes[i], renewal);
    wall_renew(&stream->wall, renewal);
    lock_waits_renew(&stream->locks, renewal);
    sched_renew(&stream->sched, renewal);
    spans_renew(&stream->spans, renewal);
    generated_code_forget_frames(&stream->generated);
    map_release(&stream->allocations.classes);
}

struct source *stream_create(pid_t pid, struct tallies *tallies)
{
    struct stream *stream = memory_allocate(1, sizeof(*stream));
    stream->source = (struct source){decode_batch, end_stream, renew_stream};
    process_init(&stream->process, pid);
    stream->tallies = tallies;
    stream->sched.process = &stream->process;
    for (size_t i = 0; i < WIRE_LANE_COUNT; i++)
        stream->lanes[i] =
            (struct lane){.process = &stream->process, .generated = &stream->generated};
    return &stream->source;
}
