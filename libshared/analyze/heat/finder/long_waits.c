#include "analyze/heat/finder/long_waits.h"

#include <stdlib.h>

#include "base/memory.h"

#define SHORTEST_WAIT_NS MILLISECONDS(150)
#define WAKING_WINDOW_NS MILLISECONDS(250)
#define MOST_WAITS 300000

struct follower {
    struct wait wait; /* its end is 0 if the thread is not waiting */
    int64_t seen_until_ns;
    bool is_one_sample;
    int64_t last_window;
};

struct search {
    const struct survey *survey;
    struct long_waits *waits;
    size_t wait_capacity;
    size_t place_capacity;
    struct map place_numbers;
    struct follower *followers; /* by thread id */
    int64_t shortest_ns;
};

static uint32_t find_place(struct search *search, string_id pool, stack_id stack)
{
    struct long_waits *waits = search->waits;
    path_id path = search->survey->paths.place_of_stack[stack];
    uint64_t *number = map_insert(&search->place_numbers, (uint64_t)pool << 32 | path);
    if (!*number) {
        *number = ++waits->place_count;
        waits->places = memory_reserve(waits->places, &search->place_capacity, *number + 1,
                                       sizeof(*waits->places));
        waits->places[*number].pool = pool;
    }
    return (uint32_t)*number;
}

static void drop_short_waits(struct search *search)
{
    struct long_waits *waits = search->waits;
    search->shortest_ns += search->shortest_ns / 2;
    size_t kept = 0;
    for (size_t i = 0; i < waits->count; i++) {
        if (wait_length(&waits->items[i]) >= (double)search->shortest_ns)
            waits->items[kept++] = waits->items[i];
    }
    waits->count = kept;
}

static void close_wait(struct search *search, struct follower *follower)
{
    const struct survey *survey = search->survey;
    struct long_waits *waits = search->waits;
    struct wait wait = follower->wait;
    follower->wait.end_ns = 0;
    if (!wait.end_ns)
        return;
    wait.place = find_place(search, wait.pool, wait.stack);
    lengths_add(&waits->places[wait.place].waits, wait_length(&wait), wait_length(&wait));
    while (waits->count == MOST_WAITS)
        drop_short_waits(search);
    /* The lock's own events tell a jam from a busy lock, and these cannot. */
    if (wait.is_for_a_lock && survey->has_lock_events)
        return;
    /* Samples of an idle thread do not show when it had work. */
    if (survey->clues.of_stack[wait.stack] & CLUE_IDLE && survey->wait_interval_ns > 0)
        return;
    if (wait_length(&wait) < (double)search->shortest_ns)
        return;
    waits->items =
        memory_reserve(waits->items, &search->wait_capacity, waits->count + 1, sizeof(wait));
    waits->items[waits->count++] = wait;
}

static bool continues(const struct survey *survey, const struct follower *follower,
                      const struct sighting *sighting)
{
    const path_id *places = survey->paths.place_of_stack;
    if (!follower->wait.end_ns || places[sighting->stack] != places[follower->wait.stack] ||
        sighting->start_ns < follower->wait.start_ns)
        return false;
    /* A recorder that batches samples would have joined these two, unless the thread ran. */
    if (survey->has_batches && follower->is_one_sample && sighting->is_one_sample)
        return false;
    double slack_ns = sighting->is_sampled ? 2 * survey->wait_interval_ns : NS_PER_MICROSECOND;
    return (double)(sighting->start_ns - follower->seen_until_ns) <= slack_ns;
}

static bool is_one_wait(const struct sighting *sighting)
{
    /* Short waits are merged into one event that is not all waiting. */
    double length_ns = (double)(sighting->end_ns - sighting->start_ns);
    return sighting->activity == ACTIVITY_WAIT && sighting->state != STATE_PAUSED &&
           (sighting->is_sampled || sighting->amount_ns >= 0.999 * length_ns);
}

static void note_waking(struct search *search, const struct sighting *sighting)
{
    struct follower *follower = &search->followers[sighting->thread];
    int64_t window = sighting->start_ns / WAKING_WINDOW_NS;
    int64_t busy_ns = is_one_wait(sighting) ? 0 : sighting->end_ns - sighting->start_ns;
    if (window != follower->last_window)
        search->waits->wakeful_ns[sighting->thread] += (double)time_max(WAKING_WINDOW_NS, busy_ns);
    follower->last_window = window;
}

static void note_short_waits(struct search *search, const struct sighting *sighting)
{
    if (sighting->activity != ACTIVITY_WAIT)
        return;
    uint32_t place =
        find_place(search, search->survey->threads[sighting->thread].pool, sighting->stack);
    lengths_add(&search->waits->places[place].waits, 0, sighting->amount_ns);
}

static void follow(void *context, const struct sighting *sighting)
{
    struct search *search = context;
    const struct survey *survey = search->survey;
    struct follower *follower = &search->followers[sighting->thread];
    bool goes_on = is_one_wait(sighting) && continues(survey, follower, sighting);
    follower->seen_until_ns = sighting->end_ns;
    follower->is_one_sample = sighting->is_one_sample;
    /* The count of jittered samples gives a length more closely than their times do. */
    if (goes_on) {
        follower->wait.end_ns += sighting->end_ns - sighting->start_ns;
        return;
    }
    note_waking(search, sighting);
    close_wait(search, follower);
    if (!is_one_wait(sighting)) {
        note_short_waits(search, sighting);
        return;
    }
    follower->wait = (struct wait){
        .start_ns = sighting->start_ns,
        .end_ns = sighting->end_ns,
        .thread = sighting->thread,
        .stack = sighting->stack,
        .pool = survey->threads[sighting->thread].pool,
        .is_for_a_lock =
            sighting->state == STATE_BLOCKED || survey->clues.of_stack[sighting->stack] & CLUE_LOCK,
    };
}

void long_waits_find(const struct survey *survey, struct long_waits *waits)
{
    *waits =
        (struct long_waits){.wakeful_ns = memory_allocate(survey->thread_count, sizeof(double))};
    AUTO_FREE struct follower *followers =
        memory_allocate(survey->thread_count, sizeof(*followers));
    struct search search = {survey, waits, .followers = followers, .shortest_ns = SHORTEST_WAIT_NS};
    if (survey->has_waits)
        survey_play_in_order(survey, true, follow, &search);
    for (size_t i = 0; i < survey->thread_count; i++)
        close_wait(&search, &followers[i]);
    map_release(&search.place_numbers);
}

void long_waits_release(struct long_waits *waits)
{
    free(waits->items);
    free(waits->places);
    free(waits->wakeful_ns);
}
