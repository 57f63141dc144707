#include "collect/recording.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "collect/admission.h"
#include "collect/clocks.h"
#include "collect/early_signals.h"
#include "collect/filter_trial.h"
#include "collect/taps/taps.h"
#include "collect/writing.h"
#include "sys/clock.h"

/* A collector that is killed must lose less than a second. */
#define FLUSH_PERIOD_NS (750 * NS_PER_MILLISECOND)

struct error *recording_open(struct recording *recording, const struct record_options *options,
                             const struct wire_settings *settings)
{
    *recording = (struct recording){
        .options = options,
        .progress_lock = PTHREAD_MUTEX_INITIALIZER,
        .images = {.settings = *settings, .state = WIRE_WAITING, .queue = &recording->queue},
    };
    queue_init(&recording->queue);
    struct error *error =
        taps_create(options, settings, &recording->queue, &recording->images.taps);
    return error ? error : listener_open(&recording->listener);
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

static struct decoding prepare_decoding(struct recording *recording, struct profile *profile)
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
        .settings = settings,
        .thread_globs = &recording->options->threads,
        .chosen_threads = &recording->chosen_threads,
    };
}

struct error *recording_start(struct recording *recording, struct profile *profile,
                              struct recording_output output)
{
    raise_descriptor_limit();
    /* A thread's own arena would grow by a system call for each page. */
    mallopt(M_ARENA_MAX, 1);
    clocks_settle(&recording->images.settings);
    early_signals_limit_clock(&recording->images.settings);
    if (recording->images.settings.subjects & WIRE_WAITS)
        recording->images.settings.harmless_filter_count = filter_trial_count_harmless();
    recording->progress.clock = recording->images.settings.clock;
    recording->progress.subjects = recording->images.settings.subjects;
    recording->progress.interval_ns = recording->images.settings.interval_ns;
    recording->output = output;
    recording->pace = pace_choose(&recording->images.settings);
    recording->next_flush_ns = clock_read_ns(CLOCK_MONOTONIC) + FLUSH_PERIOD_NS;
    recording->decoding = prepare_decoding(recording, profile);
    if (recording->progress.subjects & WIRE_CPU && recording->progress.clock == WIRE_CLOCK_PERF)
        symbolizer_warm_kernel(recording->decoding.symbolizer);

    int failure = pthread_create(&recording->writing_thread, NULL, writing_run, recording);
    if (!failure) {
        taps_start(recording->images.taps, &recording->decoding);
        return NULL;
    }
    listener_close(&recording->listener);
    symbolizer_destroy(recording->decoding.symbolizer);
    return error_from_errno(failure, "cannot start the thread that writes the profile");
}

struct outside *recording_outside(struct recording *recording)
{
    if (!recording->outside)
        recording->outside = outside_create(&recording->images.settings, &recording->queue);
    return recording->outside;
}

static void share_progress(struct recording *recording, int64_t known_cpu_ns)
{
    struct image_totals totals = images_totals(&recording->images);
    if (recording->outside) {
        struct image_totals outside = outside_totals(recording->outside);
        totals.count += outside.count;
        totals.dropped_samples += outside.dropped_samples;
        totals.skipped_samples += outside.skipped_samples;
        totals.cpu_ns += outside.cpu_ns;
        totals.notes |= outside.notes;
    }
    totals.dropped_samples += taps_dropped_samples(recording->images.taps);
    if (known_cpu_ns > totals.cpu_ns)
        totals.cpu_ns = known_cpu_ns;

    pthread_mutex_lock(&recording->progress_lock);
    recording->progress.totals = totals;
    if (recording->images.state != WIRE_ENDED)
        recording->progress.end_ns = clock_read_ns(CLOCK_REALTIME);
    if (!recording->progress.start_ns && recording->images.state == WIRE_SAMPLING)
        recording->progress.start_ns = recording->progress.end_ns;
    pthread_mutex_unlock(&recording->progress_lock);
}

static void set_state(struct recording *recording, enum wire_state state)
{
    taps_set_state(recording->images.taps, state);
    if (recording->outside)
        outside_set_state(recording->outside, state);
    images_set_state(&recording->images, state);
}

static void drain_by(struct recording *recording, int64_t deadline_ns)
{
    if (deadline_ns < recording->next_drain_ns)
        recording->next_drain_ns = deadline_ns;
}

void recording_begin_sampling(struct recording *recording)
{
    set_state(recording, WIRE_SAMPLING);
    drain_by(recording, clock_read_ns(CLOCK_MONOTONIC) + recording->pace.periods_ns[LOAD_BUSY]);
    share_progress(recording, 0);
}

static void read_gauges(struct recording *recording)
{
    if (recording->images.state != WIRE_SAMPLING)
        return;
    if (!recording->gauges)
        recording->gauges = gauges_create(&recording->queue);
    if (!gauges_are_due(recording->gauges))
        return;
    images_add_to_gauges(&recording->images, recording->gauges);
    if (recording->outside)
        outside_add_to_gauges(recording->outside, recording->gauges);
    gauges_start_round(recording->gauges);
}

static int64_t drain_period_ns(const struct recording *recording)
{
    bool has_only_lanes = !recording->outside && !recording->images.taps && !recording->offspring;
    enum load load = images_load(&recording->images);
    return recording->pace.periods_ns[load < LOAD_BUSY && !has_only_lanes ? LOAD_BUSY : load];
}

static void drain(struct recording *recording)
{
    int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    images_drain(&recording->images);
    taps_drain(recording->images.taps, now_ns);
    if (recording->outside)
        outside_drain(recording->outside);
    read_gauges(recording);
    share_progress(recording, 0);

    /* A flush follows a drain at once, so the period of the drains adds nothing to the loss. */
    if (now_ns >= recording->next_flush_ns) {
        writing_order_flush(recording);
        recording->next_flush_ns = now_ns + FLUSH_PERIOD_NS;
    }
    recording->next_drain_ns = clock_read_ns(CLOCK_MONOTONIC) + drain_period_ns(recording);
    drain_by(recording, recording->next_flush_ns);
    /* At rest the drains are too few for a round to wait for the next. */
    if (recording->gauges && images_load(&recording->images) == LOAD_RESTING &&
        !gauges_are_due(recording->gauges))
        drain_by(recording, gauges_next_round_ns(recording->gauges));
}

void recording_serve(struct recording *recording)
{
    if (clock_read_ns(CLOCK_MONOTONIC) >= recording->next_drain_ns)
        drain(recording);
    struct applicant applicant;
    while (listener_next(&recording->listener, &applicant)) {
        admission_answer(recording, &applicant);
        int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
        drain_by(recording, now_ns + drain_period_ns(recording));
        if (now_ns >= recording->next_drain_ns)
            break;
    }
}

static void drain_with_counts(struct recording *recording)
{
    taps_checkpoint(recording->images.taps);
    drain(recording);
}

void recording_cut(struct recording *recording, struct error *(*function)(void *), void *argument)
{
    drain_with_counts(recording);
    images_ask_for_resets(&recording->images);
    images_checkpoint(&recording->images);
    writing_order_cut(recording, function, argument);
}

void recording_visit(struct recording *recording, void (*function)(void *), void *argument)
{
    drain_with_counts(recording);
    images_checkpoint(&recording->images);
    writing_order_visit(recording, function, argument);
}

void recording_stop(struct recording *recording, int64_t known_cpu_ns)
{
    listener_close(&recording->listener);
    gauges_destroy(recording->gauges);
    recording->gauges = NULL;
    share_progress(recording, 0);
    set_state(recording, WIRE_ENDED);
    taps_end(recording->images.taps);
    share_progress(recording, known_cpu_ns);
    queue_close(&recording->queue);
}

struct error *recording_finish(struct recording *recording)
{
    writing_finish(recording);
    outside_destroy(recording->outside);
    recording->lacks_an_event = !taps_conclude(recording->images.taps);
    symbolizer_destroy(recording->decoding.symbolizer);
    placement_release(&recording->decoding.placement);
    map_release(&recording->chosen_threads);
    map_release(&recording->decoding.sources);
    return recording->write_error;
}
