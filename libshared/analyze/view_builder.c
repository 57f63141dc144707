#include "analyze/view_builder.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/objects.h"
#include "base/memory.h"
#include "base/message.h"

#define KEYS_FETCHED_AHEAD 16

struct builder {
    const struct census *census;
    const struct aggregate *aggregate;
    struct shaper *shaper;
    struct traits traits;
    bool counts_objects;
};

static void add_quality(struct view_quality *quality, uint16_t traits, enum category category,
                        double amount)
{
    quality->by_category[category] += amount;
    quality->incomplete += traits & TRAIT_INCOMPLETE ? amount : 0;
    quality->truncated += traits & TRAIT_TRUNCATED ? amount : 0;
    quality->without_stack += traits & TRAIT_NO_STACK ? amount : 0;
    quality->unnamed += traits & TRAIT_UNNAMED ? amount : 0;
}

static void add_sum(struct view_event *event, struct view_row *row, const struct aggregate_sum *sum)
{
    row->samples += sum->samples;
    row->weight += sum->weight;
    row->baseline += sum->baseline;
    row->squares += sum->squares;
    event->samples += sum->samples;
    event->weight += sum->weight;
    event->baseline += sum->baseline;
}

/* Gives the key's sum as the event weighs it, and returns its counterpart. */
static double weigh(const struct aggregate *aggregate, const struct view_event *event, size_t key,
                    struct aggregate_sum *sum)
{
    *sum = aggregate->sums[key];
    if (!event->has_counterpart)
        return 0;
    const struct aggregate_memory *memory = aggregate_memory(aggregate, key);
    /* So that both views have the same stacks. */
    double objects = sum->weight > 0 ? fmax(round(memory->objects), 1) : 0;
    if (!event->counts_objects)
        return objects;
    sum->weight = objects;
    sum->squares = memory->squares;
    return aggregate->sums[key].weight;
}

static void add_fates(struct builder *builder, struct view_event *event)
{
    const struct aggregate *aggregate = builder->aggregate;
    size_t capacity = 0;
    for (size_t id = 1; id < aggregate->keys.count; id++) {
        const struct fates *fates = &aggregate_memory(aggregate, id)->fates;
        double examined = fates_short_lived(fates).bytes + fates_long_lived(fates).bytes;
        if (examined + fates->of[FATE_UNEXAMINED].bytes <= 0)
            continue;
        const struct aggregate_key *key = aggregate_key(aggregate, id);
        enum category category = traits_category(&builder->traits, key->stack, key->thread);
        stack_id stack =
            shaper_shape(builder->shaper, key, category, builder->census->has_several_processes);
        if (stack == STACK_NONE)
            continue;
        event->fates =
            memory_reserve(event->fates, &capacity, event->fate_count + 1, sizeof(*event->fates));
        event->fates[event->fate_count++] = (struct view_fates){stack, *fates};
    }
}

static void add_durations(const struct aggregate *aggregate, const stack_id *stack_of_key,
                          struct view_event *event)
{
    event->durations = memory_allocate(aggregate->duration_count, sizeof(*event->durations));
    for (size_t i = 0; i < aggregate->duration_count; i++) {
        const struct aggregate_duration *duration = &aggregate->durations[i];
        if (stack_of_key[duration->key] != STACK_NONE)
            event->durations[event->duration_count++] = (struct view_duration){
                stack_of_key[duration->key], duration->nanoseconds, duration->calls};
    }
}

static uint64_t row_key(stack_id stack, thread_id thread)
{
    return (uint64_t)stack << 32 | thread;
}

/* Shaping leaves most stacks as they are. */
static void prefetch_row(const struct builder *builder, const struct map *row_numbers, size_t id)
{
    if (id >= builder->aggregate->keys.count)
        return;
    const struct aggregate_key *key = aggregate_key(builder->aggregate, id);
    map_prefetch(row_numbers, row_key(key->stack, key->thread));
}

static void add_rows(struct builder *builder, struct event_choice choice, struct view_event *event)
{
    const struct aggregate *aggregate = builder->aggregate;
    const struct census *census = builder->census;
    size_t most_rows = 0;
    for (size_t id = 1; id < aggregate->keys.count; id++)
        most_rows += census_is_chosen(census, choice, aggregate_key(aggregate, id)->type);
    event->rows = memory_allocate_resident(most_rows, sizeof(*event->rows));

    AUTO_MAP row_numbers = {0};
    map_reserve(&row_numbers, most_rows);
    AUTO_FREE stack_id *stack_of_key = memory_allocate(aggregate->keys.count, sizeof(stack_id));
    for (size_t id = 1; id < aggregate->keys.count; id++) {
        const struct aggregate_key *key = aggregate_key(aggregate, id);
        if (!census_is_chosen(census, choice, key->type))
            continue;
        prefetch_row(builder, &row_numbers, id + KEYS_FETCHED_AHEAD);
        uint32_t flags = profile_event_type(census->profile, key->type)->flags;
        bool shows_command = census->has_several_processes || flags & EVENT_TYPE_ROOTED_AT_COMMAND;
        enum category category = traits_category(&builder->traits, key->stack, key->thread);
        struct aggregate_sum sum;
        double counterpart = weigh(aggregate, event, id, &sum);
        double amount = event->shows_samples ? sum.samples : sum.weight;
        event->amount_before_callers += amount;
        stack_id stack = shaper_shape(builder->shaper, key, category, shows_command);
        if (stack == STACK_NONE)
            continue;

        stack_of_key[id] = stack;
        uint64_t *number = map_insert(&row_numbers, row_key(stack, key->thread));
        if (!*number) {
            event->rows[event->row_count] = (struct view_row){stack, .thread = key->thread};
            *number = ++event->row_count;
        }
        add_sum(event, &event->rows[*number - 1], &sum);
        event->rows[*number - 1].counterpart += counterpart;
        event->counterpart += counterpart;
        add_quality(&event->quality, builder->traits.of_stack[key->stack], category, amount);
        event->is_comparison |= (flags & EVENT_TYPE_COMPARED) != 0;
    }
    add_durations(aggregate, stack_of_key, event);
}

static bool has_one_unit(const struct census *census, struct event_choice choice)
{
    uint32_t unit = profile_event_type(census->profile, choice.leader)->unit;
    for (event_type_id type = 1; type < census->capacity; type++) {
        if (census_is_chosen(census, choice, type) &&
            profile_event_type(census->profile, type)->unit != unit)
            return false;
    }
    return true;
}

/* As when one of two merged files does not give its sampling interval. */
static void keep_only_samples(struct view_event *event)
{
    event->unit = UNIT_COUNT;
    event->weight = event->samples;
    for (size_t i = 0; i < event->row_count; i++) {
        event->rows[i].weight = event->rows[i].samples;
        event->rows[i].squares = event->rows[i].samples;
    }
}

static void add_event(struct builder *builder, struct event_choice choice, struct view *view)
{
    struct profile *profile = view->profile;
    const struct shape_options *options = builder->shaper->options;
    const struct event_type *type = profile_event_type(profile, choice.leader);
    const char *name = choice.leader ? census_name(builder->census, choice.leader) : "samples";
    bool counts_samples = type->flags & EVENT_TYPE_COUNTS_SAMPLES || !choice.leader;
    struct view_event *event = &view->events[view->event_count++];
    *event = (struct view_event){
        .name = choice.only_name ? choice.only_name : profile_intern_string(profile, name),
        .type = choice.leader,
        .family = type->family,
        .unit = type->unit,
        .shows_samples = options->samples || (counts_samples && !options->total),
        .has_counterpart = objects_are_known(builder->census, choice),
    };
    if (builder->counts_objects && choice.leader)
        view_event_count_objects(event);
    bool can_weigh = has_one_unit(builder->census, choice);
    if (!can_weigh && !event->shows_samples)
        message_warning("the inputs weigh %s in different units, so samples are counted", name);
    event->shows_samples |= !can_weigh;
    add_rows(builder, choice, event);
    if (event->family == FAMILY_LIVE)
        add_fates(builder, event);
    if (!can_weigh)
        keep_only_samples(event);
}

static void mark_as_holders(struct profile *profile, struct view_event *event)
{
    AUTO_FREE char *name = memory_format("%s holders", profile_text(profile, event->name).data);
    event->name = profile_intern_string(profile, name);
    event->is_of_holders = true;
}

static bool knows_a_holder(const struct aggregate *aggregate, event_type_id leader)
{
    for (size_t id = 1; id < aggregate->keys.count; id++) {
        const struct aggregate_key *key = aggregate_key(aggregate, id);
        if (census_leader(aggregate->census, key->type) == leader &&
            names_is_known_thread(aggregate->census->profile, key->thread))
            return true;
    }
    return false;
}

/* Where a holder is known, each kind of lock is shown a second time. */
static void add_holders(struct builder builder, const event_type_id *leaders, struct view *view)
{
    builder.aggregate = builder.aggregate->of_holders;
    for (; *leaders && builder.aggregate; leaders++) {
        if (!knows_a_holder(builder.aggregate, *leaders))
            continue;
        add_event(&builder, (struct event_choice){*leaders, 0}, view);
        mark_as_holders(view->profile, &view->events[view->event_count - 1]);
    }
}

/* As -e would choose it: the parks that are no contention share their name with those that are. */
static struct event_choice choice_of(const struct census *census, event_type_id leader)
{
    const struct event_type *type = profile_event_type(census->profile, leader);
    return (struct event_choice){leader, type->family == FAMILY_OTHER ? type->name : 0};
}

static void add_other_events(struct builder *builder, struct view *view)
{
    event_type_id first = view->events[0].type;
    if (view->is_event_named) {
        add_holders(*builder, (event_type_id[]){first, 0}, view);
        return;
    }
    AUTO_FREE event_type_id *leaders = census_list(builder->census);
    for (const event_type_id *leader = leaders; *leader; leader++) {
        if (*leader != first && census_is_worth_showing(builder->census, *leader))
            add_event(builder, choice_of(builder->census, *leader), view);
    }
    add_holders(*builder, leaders, view);
}

void view_build(const struct selection *selection, struct aggregate *aggregate,
                struct shaper *shaper, bool with_every_event, struct view *view)
{
    aggregate_settle(aggregate);
    if (aggregate->of_holders)
        aggregate_settle(aggregate->of_holders);
    const struct census *census = selection_census(selection);
    struct builder builder = {census, aggregate, shaper,
                              .counts_objects = selection_counts_objects(selection)};
    struct event_choice choice = selection_choice(selection);
    *view = (struct view){
        .profile = census->profile,
        .events = memory_allocate(2 * census->capacity + 1, sizeof(*view->events)),
        .is_reversed = shaper->options->reverse || shaper->callers,
        .is_sliced = shaper->options->slice_ns != 0,
        .is_event_named = selection_names_an_event(selection),
        .census = census,
    };
    selection_span(selection, &view->start_ns, &view->end_ns);
    traits_find(view->profile, &builder.traits);

    add_event(&builder, choice, view);
    if (selection_shows_holders(selection) && choice.leader)
        mark_as_holders(view->profile, view->events);
    else if (with_every_event)
        add_other_events(&builder, view);
    shaper_name_frames(shaper, view);
    traits_release(&builder.traits);
}

void view_release(struct view *view)
{
    for (size_t i = 0; i < view->event_count; i++) {
        free(view->events[i].rows);
        free(view->events[i].durations);
        free(view->events[i].fates);
    }
    free(view->events);
    free(view->frame_names);
}
