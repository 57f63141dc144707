#include "collect/recording.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/units.h"
#include "collect/clocks.h"
#include "sys/clock.h"

/* With a drain's delay on top, a killed collector still loses less than a second. */
#define FLUSH_PERIOD_NS (750 * NS_PER_MILLISECOND)
#define LONGEST_DRAIN_PERIOD_NS (50 * NS_PER_MILLISECOND)
#define INTERVALS_PER_DRAIN 50

/* The writing thread */

static void update_facts(struct recording *recording)
{
    struct profile_facts *facts = &recording->decoding.profile->facts;
    int64_t now = clock_read_ns(CLOCK_REALTIME);
    facts->start_ns = recording->start_ns ? recording->start_ns : now;
    facts->end_ns = recording->end_ns ? recording->end_ns : now;
    if (facts->end_ns < facts->start_ns)
        facts->end_ns = facts->start_ns;
    facts->cpu_time_ns = recording->cpu_ns;
    facts->dropped_samples = recording->agent_drops + recording->decoding.undecoded_samples;
}

static void keep_failure(struct recording *recording, struct error *error)
{
    recording->write_error = error_first(recording->write_error, error);
    recording->has_failed = recording->write_error != NULL;
}

static void take_batch(struct recording *recording, struct batch *batch)
{
    struct source *source = batch->source;
    if (batch->is_last)
        source->end(source, &recording->decoding, batch);
    else if (!recording->has_failed)
        keep_failure(recording, source->decode(source, &recording->decoding, batch));
    free(batch);
}

static void *write_batches(void *argument)
{
    struct recording *recording = argument;
    int64_t next_flush_ns = clock_read_ns(CLOCK_MONOTONIC) + FLUSH_PERIOD_NS;
    for (struct batch *batch; queue_receive(&recording->queue, next_flush_ns, &batch);) {
        if (batch)
            take_batch(recording, batch);
        if (clock_read_ns(CLOCK_MONOTONIC) < next_flush_ns)
            continue;
        if (!recording->has_failed && recording->start_ns) {
            update_facts(recording);
            keep_failure(recording, recording->output.flush(recording->output.context));
        }
        next_flush_ns = clock_read_ns(CLOCK_MONOTONIC) + FLUSH_PERIOD_NS;
    }
    return NULL;
}

/* The draining thread */

struct error *recording_open(struct recording *recording, const struct record_options *options,
                             const struct wire_settings *settings)
{
    *recording = (struct recording){
        .options = options,
        .images = {.settings = *settings, .state = WIRE_WAITING, .queue = &recording->queue},
    };
    queue_init(&recording->queue);
    return listener_open(&recording->listener);
}

/* Each distinct library stays open, and so does each program until its samples are named. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static struct decoding prepare_decoding(const struct recording *recording, struct profile *profile)
{
    const struct wire_settings *settings = &recording->images.settings;
    profile->facts.times_are_epoch = true;
    profile->facts.interval_ns = settings->interval_ns;
    profile->facts.clock = profile_intern_string(profile, clocks_name(settings->clock));
    struct event_type type = {
        .name = profile_intern_string(profile, "jdk.ExecutionSample"),
        .family = FAMILY_CPU,
        .unit = UNIT_NANOSECONDS,
        .flags = EVENT_TYPE_COUNTS_SAMPLES,
    };
    return (struct decoding){
        .profile = profile,
        .symbolizer = symbolizer_create(profile, NULL),
        .sink = recording->output.sink,
        .event_type = profile_intern_event_type(profile, &type),
        .max_depth = settings->max_depth,
        .thread_globs = &recording->options->threads,
    };
}

struct error *recording_start(struct recording *recording, pid_t root_pid, struct profile *profile,
                              struct recording_output output)
{
    raise_descriptor_limit();
    clocks_settle(&recording->images.settings);
    recording->root_pid = root_pid;
    recording->output = output;
    recording->decoding = prepare_decoding(recording, profile);
    if (recording->images.settings.clock == WIRE_CLOCK_PERF)
        symbolizer_warm_kernel(recording->decoding.symbolizer);

    int failure = pthread_create(&recording->writing_thread, NULL, write_batches, recording);
    if (!failure)
        return NULL;
    listener_close(&recording->listener);
    symbolizer_destroy(recording->decoding.symbolizer);
    return error_from_errno(failure, "cannot start the thread that writes the profile");
}

void recording_begin_sampling(struct recording *recording)
{
    recording->start_ns = clock_read_ns(CLOCK_REALTIME);
    images_set_state(&recording->images, WIRE_SAMPLING);
}

static void admit_applicants(struct recording *recording)
{
    struct applicant applicant;
    while (clock_read_ns(CLOCK_MONOTONIC) < recording->next_drain_ns &&
           listener_next(&recording->listener, &applicant)) {
        bool is_root = applicant.pid == recording->root_pid;
        recording->has_root_joined |= is_root;
        if (is_root || !recording->options->no_inherit)
            images_admit(&recording->images, applicant.socket, applicant.pid, &applicant.hello);
        close(applicant.socket);
    }
}

static void share_totals(struct recording *recording, int64_t known_cpu_ns)
{
    struct image_totals totals = images_totals(&recording->images);
    recording->agent_drops = totals.dropped_samples;
    recording->cpu_ns = known_cpu_ns > totals.cpu_ns ? known_cpu_ns : totals.cpu_ns;
}

void recording_serve(struct recording *recording)
{
    if (clock_read_ns(CLOCK_MONOTONIC) >= recording->next_drain_ns) {
        images_drain(&recording->images);
        share_totals(recording, 0);
        int64_t period = INTERVALS_PER_DRAIN * recording->images.settings.interval_ns;
        recording->next_drain_ns =
            clock_read_ns(CLOCK_MONOTONIC) +
            (period < LONGEST_DRAIN_PERIOD_NS ? period : LONGEST_DRAIN_PERIOD_NS);
    }
    admit_applicants(recording);
}

void recording_stop(struct recording *recording, int64_t known_cpu_ns)
{
    listener_close(&recording->listener);
    recording->end_ns = clock_read_ns(CLOCK_REALTIME);
    images_set_state(&recording->images, WIRE_ENDED);
    share_totals(recording, known_cpu_ns);
    queue_close(&recording->queue);
}

struct error *recording_finish(struct recording *recording)
{
    pthread_join(recording->writing_thread, NULL);
    update_facts(recording);
    symbolizer_destroy(recording->decoding.symbolizer);
    return recording->write_error;
}
