/* Plays the collector's writing thread for one process, which writes anything at all. */
#include "targets.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../checks.h"
#include "../sandbox.h"
#include "base/memory.h"
#include "base/units.h"
#include "collect/sched_records.h"
#include "collect/stream.h"
#include "collect/survivors.h"
#include "report/report.h"
#include "wire_steps.h"

#define RING_SIZE 4096
#define SWITCH_SIZE 3
#define MOST_COUNTERS 8
#define MOST_RENEWALS 2

static const struct {
    const char *format;
    uint32_t subjects;
    uint32_t features;
} RECORDINGS[] = {
    {"jfr", WIRE_CPU | WIRE_WAITS | WIRE_MEMORY | WIRE_TRACE | WIRE_PROBES, 0},
    {"text", WIRE_WAITS | WIRE_MEMORY | WIRE_TRACE | WIRE_PROBES, 0},
    {"collapsed", WIRE_CPU | WIRE_WALL | WIRE_ALLOC | WIRE_PERF_MAP, WIRE_FEATURE_CPU},
    {"json", WIRE_OFFCPU | WIRE_LOCKS | WIRE_LIVE, 0},
};

const size_t WIRE_VARIANTS = ARRAY_LENGTH(RECORDINGS);

struct collector {
    struct wire_settings settings;
    struct report_options options;
    struct report *report;
    struct checked_sink checked;
    struct decoding decoding;
    struct source *stream;
    struct queue queue;
    struct tallies *tallies;
    int shared_memory;
    int64_t switched_ns;
    int renewals;
};

static void open_report(struct collector *collector)
{
    struct profile *profile = collector->decoding.profile;
    REQUIRE(!report_create(profile, &collector->options, "jfr", &collector->report));
    collector->checked =
        checked_sink_before(report_sink(collector->report), profile, collector->options.format);
}

static void close_report(struct collector *collector)
{
    REQUIRE(!report_finish(collector->report));
    report_destroy(collector->report);
    check_output(collector->options.format);
}

static void take_batch(struct collector *collector, struct batch *batch)
{
    struct decoding *decoding = &collector->decoding;
    if (batch->is_last) {
        map_remove(&decoding->sources, (uintptr_t)batch->source);
        batch->source->end(batch->source, decoding, batch);
    } else {
        decoding_enlist(decoding, batch->source);
        REQUIRE(!batch->source->decode(batch->source, decoding, batch));
    }
    free(batch);
}

static void take_queued(struct collector *collector)
{
    for (struct batch *batch; (batch = queue_receive(&collector->queue));)
        take_batch(collector, batch);
}

static void send_to_stream(struct collector *collector, const struct batch *heading,
                           struct text bytes)
{
    struct batch *batch = memory_allocate(1, sizeof(*batch) + bytes.length);
    *batch = *heading;
    batch->source = collector->stream;
    batch->size = bytes.length;
    memcpy(batch->bytes, bytes.data, bytes.length);
    stream_batch_can_wait(batch);
    take_batch(collector, batch);
}

/* The collector makes these itself, so they are in order and make sense. */
static void send_switches(struct collector *collector, struct text content, bool is_traced)
{
    struct sched_heading heading = {.start_ns = WIRE_STEP_START_NS, .is_traced = is_traced};
    AUTO_BUFFER bytes = {0};
    buffer_append(&bytes, &heading, sizeof(heading));
    for (; is_traced && content.length >= SWITCH_SIZE; content = text_after(content, SWITCH_SIZE)) {
        const uint8_t *given = (const uint8_t *)content.data;
        collector->switched_ns += given[2] * NS_PER_MILLISECOND;
        struct sched_record record = {collector->switched_ns, given[1],
                                      given[0] % (SCHED_CENSUS_DONE + 1), .name = "t"};
        buffer_append(&bytes, &record, sizeof(record));
    }
    heading.until_ns = collector->switched_ns;
    memcpy(bytes.data, &heading, sizeof(heading));
    send_to_stream(collector, &(struct batch){.lane = SCHED_LANE}, buffer_text(&bytes));
}

static void write_tallies(struct collector *collector, unsigned part, struct text content)
{
    static const size_t OFFSETS[] = {
        [PART_LAST_TALLY] = offsetof(struct wire_tallies, last_tally),
        [PART_PATTERNS] = offsetof(struct wire_tallies, patterns),
        [PART_TALLIES] = offsetof(struct wire_tallies, tallies[1]),
        [PART_TEXT] = offsetof(struct wire_tallies, text),
        [PART_PRIVATE_KEYS] = offsetof(struct wire_tallies, private_keys),
        [PART_PRIVATE_COUNTERS] = offsetof(struct wire_tallies, private_counters),
        [PART_COUNTER] = offsetof(struct wire_tallies, counters[1]),
    };
    size_t later = part > PART_COUNTER ? (part - PART_COUNTER) % MOST_COUNTERS : 0;
    size_t offset = wire_shared_size(RING_SIZE) + later * sizeof(struct wire_counter) +
                    OFFSETS[part < PART_COUNTER ? part : PART_COUNTER];
    /* Thousands of tallies take long, and show nothing that a few do not. */
    if (part == PART_LAST_TALLY && content.length > 1)
        content.length = 1;
    REQUIRE(pwrite(collector->shared_memory, content.data, content.length, offset) >= 0);
}

static void make_checkpoint(struct collector *collector)
{
    send_to_stream(collector, &(struct batch){.is_checkpoint = true}, text_of(""));
    tallies_read(collector->tallies);
    take_queued(collector);
}

static void renew(struct collector *collector)
{
    if (collector->renewals++ >= MOST_RENEWALS)
        return;
    make_checkpoint(collector);
    REQUIRE(!survivors_emit_examined(&collector->decoding, collector->decoding.sink));
    close_report(collector);
    decoding_renew(&collector->decoding);
    open_report(collector);
}

static void take_step(struct collector *collector, struct text step)
{
    if (step.length < 2)
        return;
    uint8_t where = step.data[1];
    struct text content = text_after(step, 2);
    switch ((uint8_t)step.data[0] % STEP_COUNT) {
    case STEP_BATCH:
        send_to_stream(collector, &(struct batch){.lane = where % WIRE_LANE_COUNT}, content);
        break;
    case STEP_SWITCHES:
        if (collector->settings.subjects & WIRE_SCHED)
            send_switches(collector, content, where != 0);
        break;
    case STEP_TALLIES:
        write_tallies(collector, where, content);
        break;
    case STEP_CHECKPOINT:
        make_checkpoint(collector);
        break;
    default:
        renew(collector);
    }
}

static struct wire_settings choose_settings(size_t variant)
{
    struct wire_settings settings = {
        .interval_ns = 10 * NS_PER_MILLISECOND,
        .wall_interval_ns = 50 * NS_PER_MILLISECOND,
        .lock_interval_ns = 10 * NS_PER_MICROSECOND,
        .subjects = RECORDINGS[variant].subjects,
        .features = RECORDINGS[variant].features,
        .max_depth = 64,
        .ring_size = RING_SIZE,
        .trace = {.calls_per_stack = 1, .invocation_limit = 2, .patterns = {{.text = "a.B.*"}}},
    };
    settings.trace.pattern_count = settings.subjects & WIRE_TRACE ? 1 : 0;
    return settings;
}

static void begin_decoding(struct collector *collector)
{
    static const struct string_list NO_GLOBS;
    static struct map no_chosen_threads;
    struct profile *profile = profile_create();
    profile->facts.interval_ns = collector->settings.interval_ns;
    profile_cover_time(profile, WIRE_STEP_START_NS, WIRE_STEP_START_NS + NS_PER_SECOND, true);
    struct event_type type = {profile_intern_string(profile, "jdk.ExecutionSample"), FAMILY_CPU,
                              UNIT_NANOSECONDS, EVENT_TYPE_COUNTS_SAMPLES};
    collector->decoding = (struct decoding){
        .profile = profile,
        .symbolizer = symbolizer_create(profile, "symbols"),
        .sink = &collector->checked.sink,
        .event_type = profile_intern_event_type(profile, &type),
        .settings = &collector->settings,
        .thread_globs = &NO_GLOBS,
        .chosen_threads = &no_chosen_threads,
        .began_ns = WIRE_STEP_START_NS,
    };
}

static void admit(struct collector *collector, bool has_tallies)
{
    const struct wire_settings *settings = &collector->settings;
    collector->shared_memory = memfd_create("wire", 0);
    size_t size = wire_shared_size(RING_SIZE) + wire_tallies_size(settings);
    REQUIRE(ftruncate(collector->shared_memory, size) == 0);
    queue_init(&collector->queue);
    /* So that receiving does not wait. */
    queue_close(&collector->queue);
    if (has_tallies)
        collector->tallies = tallies_create(settings, collector->shared_memory, SANDBOX_ABSENT_PID,
                                            &collector->queue);
    collector->stream = stream_create(SANDBOX_ABSENT_PID, collector->tallies);
}

static void conclude(struct collector *collector)
{
    struct decoding *decoding = &collector->decoding;
    make_checkpoint(collector);
    send_to_stream(collector, &(struct batch){.is_last = true}, text_of(""));
    tallies_end(collector->tallies);
    take_queued(collector);
    REQUIRE(!survivors_emit_new(decoding, decoding->sink));
    close_report(collector);
    char warnings[TRACE_WARNINGS_SIZE];
    trace_findings_describe(&decoding->trace_findings, &collector->settings.trace, warnings);

    survivors_release_all(decoding);
    flights_release(&decoding->flights);
    placement_release(&decoding->placement);
    map_release(&decoding->sources);
    symbolizer_destroy(decoding->symbolizer);
    profile_destroy(decoding->profile);
    close(collector->shared_memory);
}

void fuzz_wire(struct text input, size_t variant)
{
    struct collector collector = {
        .settings = choose_settings(variant),
        .options = {.outputs = {.items = (const char *[]){SANDBOX_OUTPUT, NULL}, .count = 1},
                    .format = RECORDINGS[variant].format,
                    .is_recording = true},
        .switched_ns = WIRE_STEP_START_NS,
    };
    begin_decoding(&collector);
    open_report(&collector);
    /* Each reading of the tallies looks at thousands of counters. */
    AUTO_FREE char *tallies_step = memory_format(WIRE_STEP_SEPARATOR "%c", STEP_TALLIES);
    admit(&collector, text_contains(input, tallies_step));
    const size_t gap = strlen(WIRE_STEP_SEPARATOR);
    for (const char *end; (end = memmem(input.data, input.length, WIRE_STEP_SEPARATOR, gap));) {
        take_step(&collector, text_between(input.data, end));
        input = text_between(end + gap, text_end(input));
    }
    take_step(&collector, input);
    conclude(&collector);
}
