#include "formats/jfr/read_events.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "formats/jfr/gauges.h"
#include "formats/jfr/kinds.h"
#include "formats/jfr/read_holders.h"
#include "formats/jfr/read_names.h"
#include "formats/jfr/read_stacks.h"
#include "formats/jfr/ticks.h"
#include "model/spans.h"

/* async-profiler batches up to a thousand idle samples. */
#define MAX_SPREAD 1000
#define BATCH_SIZE 8

enum weighing {
    BY_SAMPLES,
    BY_DURATION,
    BY_TICKS,
    BY_SIZE,
    BY_SIZE_TIMES_WEIGHT,
    BY_WEIGHT,
};

struct meaning {
    event_type_id type; /* 0 until the first event */
    enum weighing weighing;
    double sample_weight;
};

struct jfr_binding {
    const struct jfr_kind *kind;
    bool is_setting;
    bool is_gauge;
    bool is_sent;
    bool is_present;
    bool may_be_wall;
    bool may_be_idle;
    struct meaning usual;
    struct meaning other; /* of a sample of the wall clock, or of a park that is not for a lock */
};

/* Any other event that has a stack. */
static const struct jfr_kind OTHER_KIND = {
    .unit = UNIT_NANOSECONDS,
    .flags = EVENT_TYPE_COUNTS_SAMPLES | EVENT_TYPE_SECOND_CHOICE,
};

void jfr_event_reader_start(struct jfr_event_reader *reader, const struct jfr_header *header)
{
    const struct jfr_metadata *metadata = &reader->pools->metadata;
    bool is_async_profiler = jfr_is_from_async_profiler(reader->pools);
    reader->header = *header;
    reader->restatements = 0;
    free(reader->bindings);
    reader->bindings = memory_allocate(metadata->class_count + 1, sizeof(*reader->bindings));

    for (size_t i = 0; i < metadata->class_count; i++) {
        const struct jfr_class *class = &metadata->classes[i];
        struct jfr_binding *binding = &reader->bindings[i];
        if (!class->is_event)
            continue;
        const struct jfr_kind *kind = jfr_kind_named(class->name);
        binding->kind = kind ? kind : &OTHER_KIND;
        binding->is_setting = jfr_is_setting(class);
        /* Older JDKs give a stack field to every event that is written in Java. */
        bool is_bookkeeping = binding->is_setting || class->is_periodic ||
                              text_ends_with(class->name, "jdk.ActiveRecording");
        binding->is_sent = kind || (class->named[FIELD_STACK_TRACE] && !is_bookkeeping);
        binding->is_gauge = jfr_gauge_in(class) != GAUGE_COUNT;
        binding->is_sent |= binding->is_gauge;
        binding->may_be_wall = is_async_profiler && kind == JFR_EXECUTION_SAMPLE;
        binding->may_be_idle = kind == JFR_THREAD_PARK && !is_async_profiler && !class->meaning;
    }
}

void jfr_event_reader_release(struct jfr_event_reader *reader)
{
    jfr_settings_release(&reader->settings);
    free(reader->bindings);
}

/* Moves to the next record whose class is declared. Returns NULL after the last. */
static inline struct jfr_binding *next_event(struct jfr_event_reader *reader,
                                             struct cursor *records, struct jfr_record *record,
                                             const struct jfr_class **class)
{
    struct jfr_metadata *metadata = &reader->pools->metadata;
    for (const uint8_t *start = records->position; jfr_take_record(records, record);
         start = records->position) {
        jfr_source_advance(reader->pools->source, (size_t)(records->position - start));
        *class = jfr_class_with_id(metadata, record->type);
        if (*class && record->type > JFR_RECORD_CHECKPOINT)
            return &reader->bindings[*class - metadata->classes];
    }
    return NULL;
}

struct error *jfr_survey_events(struct jfr_event_reader *reader, struct cursor records)
{
    struct jfr_record record;
    const struct jfr_class *class;
    for (struct jfr_binding *binding; (binding = next_event(reader, &records, &record, &class));) {
        binding->is_present = true;
        if (!binding->is_setting)
            continue;
        struct jfr_object setting;
        jfr_take_object(&record.fields, class, &setting);
        struct error *error =
            record.fields.failed
                ? NULL
                : jfr_settings_read(&reader->settings, reader->pools, &reader->header, &setting);
        if (error)
            return error;
    }
    return NULL;
}

static bool has_first_choice(const struct jfr_event_reader *reader, enum event_family family)
{
    for (size_t i = 0; i < reader->pools->metadata.class_count; i++) {
        const struct jfr_kind *kind = reader->bindings[i].kind;
        if (reader->bindings[i].is_present && kind && kind->family == family &&
            !(kind->flags & EVENT_TYPE_SECOND_CHOICE))
            return true;
    }
    return false;
}

static enum weighing choose_weighing(const struct jfr_class *class, const struct jfr_kind *kind)
{
    const struct jfr_field *const *has = class->named;
    if (has[FIELD_RESTATED_BY] && class->meaning)
        return BY_WEIGHT;
    if (kind->unit == UNIT_BYTES && has[FIELD_WEIGHT])
        return has[FIELD_SIZE] ? BY_SIZE_TIMES_WEIGHT : BY_WEIGHT;
    if (kind->unit == UNIT_BYTES)
        return BY_SIZE;
    if (has[FIELD_WEIGHT_IN_TICKS] && kind != &OTHER_KIND)
        return BY_TICKS;
    return has[FIELD_DURATION] && kind->family != FAMILY_CPU ? BY_DURATION : BY_SAMPLES;
}

static struct meaning find_meaning(struct jfr_event_reader *reader, const struct jfr_class *class,
                                   const struct jfr_kind *kind, enum event_family family)
{
    struct profile *profile = reader->pools->profile;
    struct meaning meaning = {.weighing = choose_weighing(class, kind)};
    struct event_type type = {0, family, kind->unit, kind->flags};
    if (family == FAMILY_OTHER && kind == JFR_THREAD_PARK)
        type.flags |= EVENT_TYPE_SECOND_CHOICE;
    if (class->meaning) {
        type = class->meaning->type;
        meaning.sample_weight = (double)class->meaning->sample_weight;
    } else if (meaning.weighing == BY_SAMPLES) {
        uint64_t interval_ns =
            kind == &OTHER_KIND
                ? 0
                : jfr_settings_interval(&reader->settings, reader->pools, class, family);
        meaning.sample_weight = interval_ns ? (double)interval_ns : 1;
        type.unit = interval_ns ? UNIT_NANOSECONDS : UNIT_COUNT;
        if (family == FAMILY_CPU && profile->facts.interval_ns == 0)
            profile->facts.interval_ns = interval_ns;
    }
    if (!class->meaning && family != FAMILY_OTHER && !has_first_choice(reader, family))
        type.flags &= ~EVENT_TYPE_SECOND_CHOICE;
    type.name = profile_intern_text(profile, class->meaning ? class->meaning->name : class->name);
    /* With no name it could be all zeros, which is no type. */
    type.name = type.name ?: profile_intern_string(profile, "samples");
    meaning.type = profile_intern_event_type(profile, &type);
    return meaning;
}

static uint64_t span_of(const struct jfr_event_reader *reader, const struct jfr_object *object,
                        enum jfr_field_name name)
{
    int64_t nanoseconds = jfr_span_from_ticks(&reader->header, (int64_t)jfr_integer(object, name));
    return nanoseconds > 0 && nanoseconds < (int64_t)JFR_MAX_TIME_NS ? (uint64_t)nanoseconds : 0;
}

static int64_t time_of(const struct jfr_event_reader *reader, const struct jfr_object *object)
{
    const struct jfr_class *class = object->class;
    if (!class->named[FIELD_START_TIME] ||
        (class->meaning && (!class->meaning->is_timed ||
                            (class->named[FIELD_TIMED] && !jfr_integer(object, FIELD_TIMED)))))
        return TIME_UNKNOWN;
    int64_t time_ns = jfr_time_from_ticks(&reader->header, jfr_integer(object, FIELD_START_TIME));
    return time_ns >= 0 && time_ns < (int64_t)JFR_MAX_TIME_NS ? time_ns : TIME_UNKNOWN;
}

static double samples_of(const struct jfr_object *object, const struct jfr_kind *kind)
{
    const struct jfr_class *class = object->class;
    if (kind == &OTHER_KIND && !class->meaning)
        return 1;
    if (class->named[FIELD_SAMPLES])
        return jfr_amount(object, FIELD_SAMPLES);
    /* Datadog calls the count a weight. */
    bool is_counted = kind->flags & EVENT_TYPE_COUNTS_SAMPLES;
    double count = is_counted ? jfr_amount(object, FIELD_WEIGHT) : 0;
    return count > 0 ? count : 1;
}

static double weight_of(const struct jfr_event_reader *reader, const struct jfr_object *object,
                        const struct meaning *meaning, const struct event *event)
{
    switch (meaning->weighing) {
    case BY_DURATION:
        return (double)event->duration_ns;
    case BY_TICKS:
        return (double)span_of(reader, object, FIELD_WEIGHT_IN_TICKS);
    case BY_SIZE:
        /* An object that needed a new buffer stands for all that the buffer will hold. */
        return jfr_amount(object,
                          jfr_integer(object, FIELD_TLAB_SIZE) ? FIELD_TLAB_SIZE : FIELD_SIZE);
    case BY_SIZE_TIMES_WEIGHT:
        return round(jfr_amount(object, FIELD_SIZE) * jfr_amount(object, FIELD_WEIGHT));
    case BY_WEIGHT:
        return jfr_amount(object, FIELD_WEIGHT);
    case BY_SAMPLES:
        break;
    }
    return event->samples * meaning->sample_weight;
}

static enum thread_state state_of(struct jfr_event_reader *reader, const struct jfr_object *object,
                                  const struct jfr_kind *kind, string_id *name)
{
    *name = jfr_string(reader->pools, object, FIELD_STATE);
    if (*name == 0)
        return kind->state;
    if (*name != reader->last_state_name) {
        reader->last_state_name = *name;
        reader->last_state = jfr_state_named(profile_text(reader->pools->profile, *name));
    }
    return reader->last_state;
}

/* Before it had a class for them, async-profiler told wall-clock samples apart by their state. */
static bool is_wall_sample(const struct jfr_event_reader *reader, enum thread_state state,
                           string_id state_name)
{
    return state == STATE_SLEEPING ||
           (reader->settings.samples_wall &&
            !text_equals(profile_text(reader->pools->profile, state_name), JFR_STATE_ON_CPU));
}

/* The JDK records every park, and most are of threads that have no work. */
static bool is_a_lock(struct text parked_class)
{
    if (text_starts_with(parked_class, "java/util/concurrent/locks/"))
        return !text_ends_with(parked_class, "$ConditionObject");
    return text_starts_with(parked_class, "java/util/concurrent/Semaphore$");
}

static enum event_family family_of(const struct jfr_event_reader *reader,
                                   const struct jfr_binding *binding, const struct event *event,
                                   string_id state_name)
{
    if (binding->may_be_wall && is_wall_sample(reader, event->state, state_name))
        return FAMILY_WALL;
    if (binding->may_be_idle && !is_a_lock(profile_text(reader->pools->profile, event->class_name)))
        return FAMILY_OTHER;
    return binding->kind->family;
}

static string_id tag_of(struct jfr_pools *pools, const struct jfr_object *span)
{
    if (!span->class->named[FIELD_TAG])
        return profile_intern_string(pools->profile, TAG_OF_WINDOWS);
    return jfr_string(pools, span, FIELD_TAG)
               ?: profile_intern_string(pools->profile, TAG_OF_UNTAGGED);
}

/* A pause has no object, and may have a name. */
static string_id class_name_of(struct jfr_pools *pools, const struct jfr_object *object,
                               const struct jfr_kind *kind)
{
    const struct jfr_class *class = object->class;
    if ((class->meaning ? class->meaning->type.family : kind->family) == FAMILY_SPAN)
        return tag_of(pools, object);
    bool is_pause = kind->family == FAMILY_GC_PAUSE || kind->family == FAMILY_SAFEPOINT;
    return is_pause ? jfr_string(pools, object, FIELD_NAME) : jfr_object_class(pools, object);
}

/*
 * A live event's time is its object's birth. async-profiler gives that beside the time of the dump,
 * and does not count collections.
 */
static void describe_object(const struct jfr_event_reader *reader, const struct jfr_object *object,
                            const struct jfr_kind *kind, struct event *event)
{
    const struct jfr_field *const *has = object->class->named;
    if (kind->unit == UNIT_BYTES)
        event->size = jfr_integer(object, FIELD_SIZE);
    if (object->class->meaning && has[FIELD_OBJECT_SIZE])
        event->size = jfr_integer(object, FIELD_OBJECT_SIZE);
    if (object->class->meaning || kind->family == FAMILY_LIVE)
        event->collections = (uint32_t)jfr_integer(object, FIELD_COLLECTIONS);
    if (kind->family != FAMILY_LIVE || !has[FIELD_ALLOCATION_TIME])
        return;
    uint64_t ticks =
        jfr_integer(object, FIELD_START_TIME) - jfr_integer(object, FIELD_ALLOCATION_TIME);
    int64_t age_ns = jfr_span_from_ticks(&reader->header, (int64_t)ticks);
    if (age_ns > 0 && age_ns <= event->time_ns) {
        event->time_ns -= age_ns;
        event->duration_ns = (uint64_t)age_ns;
    }
}

/* The span runs from the first of a batch's samples to its last. */
static struct error *send_spread(struct event_sink *sink, struct event *event, uint64_t span_ns)
{
    size_t count = (size_t)event->samples;
    int64_t first_ns = event->time_ns;
    event->weight /= event->samples;
    event->samples = 1;
    struct error *error = NULL;
    for (size_t i = 0; i < count && !error; i++) {
        event->time_ns = first_ns + (int64_t)(span_ns / (count - 1) * i);
        error = sink->accept(sink, event);
    }
    return error;
}

static struct error *send_gauges(struct jfr_event_reader *reader, const struct jfr_object *object)
{
    struct event reading = {.thread = jfr_thread(reader->pools, object),
                            .time_ns = time_of(reader, object)};
    return jfr_send_gauges(reader->pools, object, reading, reader->sink);
}

static struct error *send_event(struct jfr_event_reader *reader, struct jfr_binding *binding,
                                const struct jfr_object *object)
{
    struct jfr_pools *pools = reader->pools;
    const struct jfr_kind *kind = binding->kind;
    if (binding->is_gauge)
        return send_gauges(reader, object);
    if (kind->family == FAMILY_SAFEPOINT && object->class->named[FIELD_AT_SAFEPOINT] &&
        !jfr_integer(object, FIELD_AT_SAFEPOINT))
        return NULL;
    string_id state_name;
    struct event event = {
        .thread = jfr_thread(pools, object),
        .class_name = class_name_of(pools, object, kind),
        .state = state_of(reader, object, kind, &state_name),
        .holders = jfr_holders(pools, object),
        .is_unfinished = jfr_integer(object, FIELD_UNFINISHED),
        .time_ns = time_of(reader, object),
        .duration_ns = span_of(reader, object, FIELD_DURATION),
        .address = jfr_integer(object, FIELD_ADDRESS),
        .moved_bytes = jfr_integer(object, FIELD_MOVED_BYTES),
        .paused_ns = span_of(reader, object, FIELD_PAUSED),
        .samples = samples_of(object, kind),
    };
    describe_object(reader, object, kind, &event);
    uint64_t misses = pools->miss_count;
    event.stack = jfr_stack(pools, object);
    if (kind->family == FAMILY_TRACE)
        event.stack = jfr_push_traced_method(pools, object, event.stack);
    reader->lost_stacks += pools->is_damaged && pools->miss_count != misses;

    enum event_family family = family_of(reader, binding, &event, state_name);
    struct meaning *meaning = family == kind->family ? &binding->usual : &binding->other;
    if (meaning->type == 0)
        *meaning = find_meaning(reader, object->class, kind, family);
    reader->has_sent = true;
    event.type = meaning->type;
    event.weight = weight_of(reader, object, meaning, &event);

    uint64_t span_ns = span_of(reader, object, FIELD_TIME_SPAN);
    /* Our own batches come back as they were written. */
    if (span_ns > 0 && object->class->meaning)
        event.duration_ns = span_ns;
    else if (span_ns > 0 && event.samples >= 2 && event.samples <= MAX_SPREAD &&
             event.time_ns != TIME_UNKNOWN)
        return send_spread(reader->sink, &event, span_ns);
    return reader->sink->accept(reader->sink, &event);
}

/* Decodes the next event that is to be sent. Returns NULL after the last. */
static struct jfr_binding *take_event(struct jfr_event_reader *reader, struct cursor *records,
                                      struct jfr_object *object)
{
    struct jfr_record record;
    const struct jfr_class *class;
    for (struct jfr_binding *binding; (binding = next_event(reader, records, &record, &class));) {
        if (!binding->is_sent)
            continue;
        bool is_exact = class->meaning && class->named[FIELD_RESTATED_BY];
        if (reader->restatements > 0 && !is_exact) {
            reader->restatements--;
            continue;
        }
        jfr_take_object(&record.fields, class, object);
        if (record.fields.failed) {
            reader->malformed_events++;
            continue;
        }
        reader->restatements = is_exact ? jfr_integer(object, FIELD_RESTATED_BY) : 0;
        return binding;
    }
    return NULL;
}

/* Looking a stack up misses the cache, so the stacks of several events are fetched at once. */
struct error *jfr_send_events(struct jfr_event_reader *reader, struct cursor records)
{
    struct jfr_binding *bindings[BATCH_SIZE];
    struct jfr_object objects[BATCH_SIZE];
    struct error *error = NULL;
    for (size_t count = BATCH_SIZE; count == BATCH_SIZE && !error;) {
        for (count = 0; count < BATCH_SIZE; count++) {
            bindings[count] = take_event(reader, &records, &objects[count]);
            if (!bindings[count])
                break;
            jfr_prefetch_stack(reader->pools, &objects[count]);
        }
        for (size_t i = 0; i < count && !error; i++)
            error = send_event(reader, bindings[i], &objects[i]);
    }
    return error;
}
