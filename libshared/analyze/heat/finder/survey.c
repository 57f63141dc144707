#include "analyze/heat/finder/survey.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/heat/pools.h"
#include "base/memory.h"
#include "base/sort.h"

#define USUAL_INTERVAL_NS MILLISECONDS(10)
#define USUAL_WALL_INTERVAL_NS MILLISECONDS(50)
#define LONGEST_INTERVAL_NS (86400.0 * NS_PER_SECOND)
#define SIGHTINGS_FETCHED_AHEAD 16
#define SIGHTINGS_SORTED_AT_ONCE 400000
#define GAPS_MEASURED 20000

enum use {
    USE_RUN = 1 << 0,
    USE_WAIT = 1 << 1,
    USE_READY = 1 << 2,
};

struct measurer {
    struct survey *survey;
    int64_t *last_run_ns; /* by thread id */
    int64_t *gaps;
    size_t gap_count;
    double run_samples;
    double run_ns;
    double wait_samples;
    double wait_ns;
};

struct sorter {
    const struct survey *survey;
    bool with_waits;
    sighting_visitor *visit;
    void *context;
    struct sighting *batch;
    size_t count;
    int64_t *last_ns; /* by thread id */
    bool is_disordered;
};

bool survey_is_pause(const struct survey *survey, event_type_id id)
{
    const struct event_type *type = profile_event_type(survey->profile, id);
    /* The second choice is a whole collection, with its concurrent phases. */
    return (type->family == FAMILY_GC_PAUSE || type->family == FAMILY_SAFEPOINT) &&
           !(type->flags & EVENT_TYPE_SECOND_CHOICE);
}

static bool has_family(const struct census *census, enum event_family family)
{
    for (event_type_id id = 1; id < census->capacity; id++) {
        if (census_leader(census, id) && profile_event_type(census->profile, id)->family == family)
            return true;
    }
    return false;
}

static bool is_cpu(const struct census *census, event_type_id id)
{
    const struct event_type *type = profile_event_type(census->profile, id);
    return census_is_chosen(census, census_choose(census, NULL), id) &&
           (type->family == FAMILY_CPU || type->flags & EVENT_TYPE_SLICED);
}

static unsigned choose_use(const struct survey *survey, const struct census *census,
                           event_type_id id)
{
    bool has_offcpu = has_family(census, FAMILY_OFFCPU);
    unsigned ready = has_family(census, FAMILY_SCHED) ? 0 : USE_READY;
    switch (profile_event_type(survey->profile, id)->family) {
    case FAMILY_WALL:
        return (survey->has_cpu_samples ? 0 : USE_RUN) | (has_offcpu ? 0 : USE_WAIT) | ready;
    case FAMILY_OFFCPU:
        return USE_WAIT | (survey->has_wall_samples ? 0 : ready);
    case FAMILY_SCHED:
        return USE_READY | (has_offcpu || survey->has_wall_samples ? 0 : USE_WAIT);
    case FAMILY_LOCK:
    case FAMILY_NATIVELOCK:
    case FAMILY_OTHER:
        return has_offcpu || survey->has_wall_samples || !ready ? 0 : USE_WAIT;
    default:
        return 0;
    }
}

static void choose_uses(struct survey *survey)
{
    const struct census *census = selection_census(survey->source->selection);
    survey->uses = memory_allocate(census->capacity, 1);
    survey->has_wall_samples = has_family(census, FAMILY_WALL);
    survey->has_lock_events =
        has_family(census, FAMILY_LOCK) || has_family(census, FAMILY_NATIVELOCK);
    for (event_type_id id = 1; id < census->capacity; id++) {
        survey->has_cpu_samples |= is_cpu(census, id);
        survey->has_pause_events |= census_leader(census, id) && survey_is_pause(survey, id);
    }
    for (event_type_id id = 1; id < census->capacity; id++) {
        if (census_leader(census, id))
            survey->uses[id] = is_cpu(census, id) ? USE_RUN : choose_use(survey, census, id);
    }
}

static enum activity activity_of(enum event_family family, const struct event *event, unsigned uses)
{
    if (family != FAMILY_WALL && uses == USE_RUN)
        return ACTIVITY_RUN;
    if (event->state == STATE_READY)
        return ACTIVITY_READY;
    bool is_running =
        event->state == STATE_RUNNING || (event->state == STATE_UNKNOWN && family != FAMILY_OFFCPU);
    return is_running ? ACTIVITY_RUN : ACTIVITY_WAIT;
}

bool survey_sight(const struct survey *survey, const struct event *event, struct sighting *sighting)
{
    unsigned uses = survey->uses[event->type];
    if (!uses)
        return false;
    const struct event_type *type = profile_event_type(survey->profile, event->type);
    enum activity activity = activity_of(type->family, event, uses);
    if (!(uses & 1U << activity))
        return false;
    bool is_wall = type->family == FAMILY_WALL;
    *sighting = (struct sighting){
        .start_ns = event->time_ns,
        .end_ns = source_end(survey->source, event),
        .thread = event->thread,
        .stack = event->stack,
        .amount_ns = (float)event->weight,
        .activity = activity,
        .state = activity == ACTIVITY_RUN ? STATE_RUNNING : event->state,
        .is_sampled = is_wall || activity == ACTIVITY_RUN,
        .is_one_sample = is_wall && event->duration_ns == 0,
    };
    if (type->unit != UNIT_NANOSECONDS) {
        double interval_ns = is_wall ? USUAL_WALL_INTERVAL_NS : survey->run_interval_ns;
        sighting->amount_ns = (float)fmin(event->samples * interval_ns, LARGEST_AMOUNT_NS);
        if (is_wall && sighting->end_ns == sighting->start_ns)
            sighting->end_ns += USUAL_WALL_INTERVAL_NS;
    }
    if (sighting->is_sampled)
        return true;
    /* A sampled lock weighs more than it lasted. */
    sighting->amount_ns = fminf(sighting->amount_ns, (float)event->duration_ns);
    return event->duration_ns > 0;
}

static void measure_intervals(void *context, const struct event *event)
{
    struct measurer *measurer = context;
    struct survey *survey = measurer->survey;
    struct thread_facts *thread = &survey->threads[event->thread];
    thread->first_ns =
        thread->last_ns ? time_min(thread->first_ns, event->time_ns) : event->time_ns;
    thread->last_ns = time_max(thread->last_ns, source_end(survey->source, event) + 1);

    struct sighting sighting;
    if (!survey_sight(survey, event, &sighting) || !sighting.is_sampled)
        return;
    if (sighting.activity != ACTIVITY_RUN) {
        measurer->wait_samples += event->samples;
        measurer->wait_ns += sighting.amount_ns;
        return;
    }
    measurer->run_samples += event->samples;
    measurer->run_ns += sighting.amount_ns;
    int64_t *last_ns = &measurer->last_run_ns[event->thread];
    if (*last_ns && event->time_ns > *last_ns && measurer->gap_count < GAPS_MEASURED)
        measurer->gaps[measurer->gap_count++] = event->time_ns - *last_ns;
    *last_ns = event->time_ns;
}

static void find_intervals(struct survey *survey)
{
    AUTO_FREE int64_t *last_run_ns = memory_allocate(survey->thread_count, sizeof(int64_t));
    AUTO_FREE int64_t *gaps = memory_allocate(GAPS_MEASURED, sizeof(int64_t));
    struct measurer measurer = {survey, last_run_ns, .gaps = gaps};
    tape_play(survey->source->tape, measure_intervals, &measurer);
    if (measurer.wait_samples > 0)
        survey->wait_interval_ns =
            fmin(measurer.wait_ns / measurer.wait_samples, LONGEST_INTERVAL_NS);
    qsort(gaps, measurer.gap_count, sizeof(*gaps), time_compare);
    size_t lower_third = measurer.gap_count / 3;
    if (measurer.run_ns > 0 && measurer.run_samples > 0)
        survey->run_interval_ns = measurer.run_ns / measurer.run_samples;
    /* Cycles do not say how long they took, but a busy thread's samples are one interval apart. */
    else if (measurer.gap_count > 0 && !survey->source->window_ns)
        survey->run_interval_ns = (double)gaps[lower_third];
    else
        survey->run_interval_ns = USUAL_INTERVAL_NS;
    survey->run_interval_ns = fmin(survey->run_interval_ns, LONGEST_INTERVAL_NS);
}

static void add_to_totals(void *context, const struct event *event)
{
    struct survey *survey = context;
    struct sighting sighting;
    if (!survey_sight(survey, event, &sighting))
        return;
    survey->has_waits |= sighting.activity == ACTIVITY_WAIT;
    survey->has_batches |=
        sighting.activity == ACTIVITY_WAIT && sighting.is_sampled && !sighting.is_one_sample;
    if (sighting.activity == ACTIVITY_WAIT)
        survey->wait_ns_of_stack[sighting.stack] += sighting.amount_ns;
    if (sighting.activity != ACTIVITY_RUN)
        return;
    survey->run_ns_of_stack[sighting.stack] += sighting.amount_ns;
    if (clues_party(&survey->clues, sighting.thread, sighting.stack) == PARTY_PROGRAM) {
        survey->threads[sighting.thread].run_ns += sighting.amount_ns;
        survey->run_ns += sighting.amount_ns;
    }
}

void survey_make(struct heat_source *source, struct survey *survey)
{
    struct profile *profile = source->profile;
    *survey = (struct survey){
        .source = source,
        .profile = profile,
        .covered_ns = axis_covered(&source->axis, 0, INT64_MAX),
        .threads = memory_allocate(profile->threads.count, sizeof(*survey->threads)),
        .thread_count = profile->threads.count,
        .stack_count = profile->stacks.count,
        .run_ns_of_stack = memory_allocate(profile->stacks.count, sizeof(float)),
        .wait_ns_of_stack = memory_allocate(profile->stacks.count, sizeof(float)),
    };
    clues_find(profile, &source->traits, &survey->clues);
    paths_find(profile, &survey->clues, &survey->paths);
    for (thread_id id = 0; id < survey->thread_count; id++)
        survey->threads[id].pool = pools_name(profile, id);
    choose_uses(survey);
    find_intervals(survey);
    tape_play(source->tape, add_to_totals, survey);
}

void survey_release(struct survey *survey)
{
    clues_release(&survey->clues);
    paths_release(&survey->paths);
    free(survey->uses);
    free(survey->threads);
    free(survey->run_ns_of_stack);
    free(survey->wait_ns_of_stack);
}

static void prefetch_stack(const struct survey *survey, stack_id stack)
{
    __builtin_prefetch(&survey->source->traits.of_stack[stack]);
    __builtin_prefetch(&survey->paths.of_stack[stack]);
}

static void visit_batch(struct sorter *sorter)
{
    if (sorter->is_disordered)
        sort_by_key(sorter->batch, sorter->count, sizeof(*sorter->batch));
    for (size_t i = 0; i < sorter->count; i++) {
        if (i + SIGHTINGS_FETCHED_AHEAD < sorter->count)
            prefetch_stack(sorter->survey, sorter->batch[i + SIGHTINGS_FETCHED_AHEAD].stack);
        sorter->visit(sorter->context, &sorter->batch[i]);
    }
    sorter->count = 0;
    sorter->is_disordered = false;
}

static void add_to_batch(void *context, const struct event *event)
{
    struct sorter *sorter = context;
    struct sighting *sighting = &sorter->batch[sorter->count];
    if (!event->thread || !survey_sight(sorter->survey, event, sighting) ||
        clues_party(&sorter->survey->clues, event->thread, event->stack) != PARTY_PROGRAM)
        return;
    if (sighting->activity != ACTIVITY_RUN && !sorter->with_waits)
        return;
    sorter->is_disordered |= event->time_ns < sorter->last_ns[event->thread];
    sorter->last_ns[event->thread] = event->time_ns;
    if (++sorter->count == SIGHTINGS_SORTED_AT_ONCE)
        visit_batch(sorter);
}

void survey_play_in_order(const struct survey *survey, bool with_waits, sighting_visitor *visit,
                          void *context)
{
    AUTO_FREE struct sighting *batch = memory_allocate(SIGHTINGS_SORTED_AT_ONCE, sizeof(*batch));
    AUTO_FREE int64_t *last_ns = memory_allocate(survey->thread_count, sizeof(*last_ns));
    struct sorter sorter = {survey, with_waits, visit, context, batch, .last_ns = last_ns};
    tape_play(survey->source->tape, add_to_batch, &sorter);
    visit_batch(&sorter);
}
