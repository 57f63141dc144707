/*
 * Most threads wait most of the time, so a long wait is no news. It is a stall if waits that long
 * are rare in that place, and if it holds something up: a whole pool, a thread that is usually
 * lively, or the rest of the program.
 */

#include <stdlib.h>

#include "analyze/heat/finder/lengths.h"
#include "analyze/heat/finder/searches.h"
#include "base/memory.h"

#define SHORTEST_WAIT_NS MILLISECONDS(150)
#define WAKING_WINDOW_NS MILLISECONDS(250)
#define MOST_WAITS 300000

struct wait {
    int64_t start_ns;
    int64_t end_ns;
    thread_id thread;
    stack_id stack;
    string_id pool;
    uint32_t place;
    bool is_for_a_lock;
};

/* One stack in one pool. */
struct place {
    string_id pool;
    struct lengths waits;
};

struct follower {
    struct wait wait; /* its end is 0 if the thread is not waiting */
    int64_t last_window;
    double wakeful_ns; /* the length of the windows in which it ran */
};

struct pool {
    double life_ns; /* of all its threads */
    double usual_wait_ns;
    uint32_t usual_place;
    thread_id *threads;
    size_t thread_count;
    size_t thread_capacity;
};

struct search {
    const struct survey *survey;
    const struct load *load;
    struct follower *followers; /* by thread id */
    struct map place_numbers;
    struct place *places;
    size_t place_count;
    size_t place_capacity;
    struct map pool_numbers;
    struct pool *pools;
    struct wait *waits;
    size_t wait_count;
    size_t wait_capacity;
    int64_t shortest_ns;
};

static double length_of(const struct wait *wait)
{
    return (double)(wait->end_ns - wait->start_ns);
}

static struct pool *pool_named(struct search *search, string_id name)
{
    uint64_t *number = map_insert(&search->pool_numbers, name);
    *number = *number ? *number : search->pool_numbers.count;
    return &search->pools[*number];
}

static uint32_t find_place(struct search *search, string_id pool, stack_id stack)
{
    uint64_t *number = map_insert(&search->place_numbers, (uint64_t)pool << 32 | stack);
    if (!*number) {
        *number = ++search->place_count;
        search->places = memory_reserve(search->places, &search->place_capacity, *number + 1,
                                        sizeof(*search->places));
        search->places[*number].pool = pool;
    }
    return (uint32_t)*number;
}

static void drop_short_waits(struct search *search)
{
    search->shortest_ns += search->shortest_ns / 2;
    size_t kept = 0;
    for (size_t i = 0; i < search->wait_count; i++) {
        if (length_of(&search->waits[i]) >= (double)search->shortest_ns)
            search->waits[kept++] = search->waits[i];
    }
    search->wait_count = kept;
}

static void close_wait(struct search *search, struct follower *follower)
{
    struct wait wait = follower->wait;
    follower->wait.end_ns = 0;
    if (!wait.end_ns)
        return;
    wait.place = find_place(search, wait.pool, wait.stack);
    lengths_add(&search->places[wait.place].waits, length_of(&wait), length_of(&wait));
    while (search->wait_count == MOST_WAITS)
        drop_short_waits(search);
    /* The lock's own events tell a jam from a busy lock, and these cannot. */
    if (length_of(&wait) < (double)search->shortest_ns ||
        search->survey->clues.of_stack[wait.stack] & CLUE_IDLE ||
        (wait.is_for_a_lock && search->survey->has_lock_events))
        return;
    search->waits =
        memory_reserve(search->waits, &search->wait_capacity, search->wait_count + 1, sizeof(wait));
    search->waits[search->wait_count++] = wait;
}

static bool continues(const struct search *search, const struct wait *wait,
                      const struct sighting *sighting)
{
    double slack_ns = sighting->is_sampled ? 1.5 * search->survey->wait_interval_ns : 1000;
    return wait->end_ns && sighting->stack == wait->stack && sighting->start_ns >= wait->start_ns &&
           (double)(sighting->start_ns - wait->end_ns) <= slack_ns;
}

static void follow(void *context, const struct sighting *sighting)
{
    struct search *search = context;
    const struct survey *survey = search->survey;
    struct follower *follower = &search->followers[sighting->thread];
    /* Short waits are merged into one event that is not all waiting. */
    bool is_one_wait =
        sighting->activity == ACTIVITY_WAIT && sighting->state != STATE_PAUSED &&
        (sighting->is_sampled ||
         sighting->amount_ns >= 0.999 * (double)(sighting->end_ns - sighting->start_ns));
    bool goes_on = is_one_wait && continues(search, &follower->wait, sighting);
    int64_t window = sighting->start_ns / WAKING_WINDOW_NS;
    if ((!goes_on || (sighting->is_sampled && sighting->has_woken)) &&
        window != follower->last_window) {
        int64_t busy_ns = is_one_wait ? 0 : sighting->end_ns - sighting->start_ns;
        follower->wakeful_ns += (double)time_max(WAKING_WINDOW_NS, busy_ns);
        follower->last_window = window;
    }
    if (goes_on) {
        follower->wait.end_ns = time_max(follower->wait.end_ns, sighting->end_ns);
        return;
    }
    close_wait(search, follower);
    if (is_one_wait)
        follower->wait = (struct wait){
            sighting->start_ns,
            sighting->end_ns,
            sighting->thread,
            sighting->stack,
            survey->threads[sighting->thread].pool,
            .is_for_a_lock = sighting->state == STATE_BLOCKED ||
                             survey->clues.of_stack[sighting->stack] & CLUE_LOCK,
        };
}

static void measure_pools(struct search *search)
{
    const struct survey *survey = search->survey;
    for (thread_id id = 1; id < survey->thread_count; id++) {
        const struct thread_facts *thread = &survey->threads[id];
        struct pool *pool = pool_named(search, thread->pool);
        pool->life_ns +=
            (double)axis_covered(&survey->source->axis, thread->first_ns, thread->last_ns);
        pool->threads = memory_reserve(pool->threads, &pool->thread_capacity,
                                       pool->thread_count + 1, sizeof(id));
        pool->threads[pool->thread_count++] = id;
    }
    for (uint32_t id = 1; id <= search->place_count; id++) {
        struct pool *pool = pool_named(search, search->places[id].pool);
        double wait_ns = lengths_from(&search->places[id].waits, 0);
        if (wait_ns > pool->usual_wait_ns) {
            pool->usual_wait_ns = wait_ns;
            pool->usual_place = id;
        }
    }
}

static bool is_rare(struct search *search, const struct wait *wait)
{
    const struct survey *survey = search->survey;
    const struct pool *pool = pool_named(search, wait->pool);
    const struct lengths *waits = &search->places[wait->place].waits;
    if (wait->place == pool->usual_place && survey->clues.of_stack[wait->stack] & CLUE_CONDITION)
        return false;
    double length_ns = length_of(wait);
    double like_it_ns = lengths_from(waits, length_ns / 2);
    double shorter_ns = lengths_from(waits, length_ns / 4) - like_it_ns;
    if (like_it_ns > STEADY_SHARE * pool->life_ns && !wait->is_for_a_lock)
        return false;
    if (like_it_ns - length_ns > STEADY_SHARE * pool->life_ns)
        return false;
    /* If somewhat shorter ones are common, it is only their tail. */
    if (shorter_ns > like_it_ns / 2 && shorter_ns > 0.03 * pool->life_ns)
        return false;
    if (survey->wait_interval_ns == 0)
        return true;
    /* Samples may meet a thread in the same place several times in a row by chance. */
    double share = (lengths_from(waits, 0) - like_it_ns) / fmax(1, pool->life_ns - like_it_ns);
    double samples = length_ns / survey->wait_interval_ns;
    return pow(fmax(share, 0.02), samples) * pool->life_ns / survey->wait_interval_ns < 0.005;
}

static size_t count_alive(struct search *search, const struct finding *finding)
{
    const struct pool *pool = pool_named(search, finding->pool);
    size_t alive = 0;
    for (size_t i = 0; i < pool->thread_count; i++) {
        const struct thread_facts *thread = &search->survey->threads[pool->threads[i]];
        alive += thread->first_ns < finding->end_ns && thread->last_ns > finding->start_ns;
    }
    return alive;
}

static bool is_lively(const struct search *search, thread_id id)
{
    const struct thread_facts *thread = &search->survey->threads[id];
    int64_t life_ns =
        axis_covered(&search->survey->source->axis, thread->first_ns, thread->last_ns);
    return life_ns > 2 * NS_PER_SECOND && search->followers[id].wakeful_ns > 0.7 * (double)life_ns;
}

static bool silences_the_program(const struct search *search, const struct finding *finding)
{
    const double fewest_missing_samples = 5;
    const struct load *load = search->load;
    struct stretch stretch = load_stretch(load, finding->start_ns, finding->end_ns);
    struct stretch sides[2];
    load_sides(load, stretch, NS_PER_SECOND, sides);
    double usual = fmin(load_usual_level(load, load->program, sides[0]),
                        load_usual_level(load, load->program, sides[1]));
    double expected = usual * (double)finding_length(finding) / search->survey->run_interval_ns;
    return expected >= fewest_missing_samples &&
           load_level(load, load->program, stretch) < usual / 5;
}

/* Waits of one pool that overlap. Returns false if they hold nothing up. */
static bool judge_overlap(struct search *search, const struct wait *waits, size_t count,
                          struct finding *finding)
{
    *finding = (struct finding){waits[0].start_ns, waits[0].end_ns, STALL_FREEZE, SIGN_LONG_WAIT,
                                .pool = waits[0].pool};
    for (size_t i = 0; i < count; i++)
        finding->end_ns = time_max(finding->end_ns, waits[i].end_ns);
    int64_t middle_ns = finding->start_ns + finding_length(finding) / 2;
    int64_t at_once = 0;
    int64_t before_ns = 0;
    int64_t after_ns = 0;
    size_t for_a_lock = 0;
    bool has_lively_thread = false;
    for (const struct wait *wait = waits; wait < waits + count; wait++) {
        for_a_lock += wait->is_for_a_lock;
        has_lively_thread |= is_lively(search, wait->thread);
        if (wait->start_ns > middle_ns || wait->end_ns < middle_ns)
            continue;
        at_once++;
        before_ns += middle_ns - wait->start_ns;
        after_ns += wait->end_ns - middle_ns;
    }
    /* Each sampled wait is up to an interval off, and their mean is closer. */
    if (at_once > 0 && (size_t)at_once == count && search->survey->wait_interval_ns > 0) {
        int64_t early_ns = (int64_t)(search->survey->wait_interval_ns / 2);
        finding->start_ns = middle_ns - before_ns / at_once - early_ns;
        finding->end_ns = middle_ns + after_ns / at_once - early_ns;
    }
    if (2 * for_a_lock > count)
        finding->kind = STALL_LOCK;
    else if (at_once >= 2 && (double)at_once >= 0.9 * (double)count_alive(search, finding))
        finding->kind = STALL_POOL;
    return (finding->kind != STALL_FREEZE && at_once >= 2) || has_lively_thread ||
           silences_the_program(search, finding);
}

static int compare_waits(const void *left, const void *right)
{
    const struct wait *one = left;
    const struct wait *other = right;
    if (one->pool != other->pool)
        return one->pool < other->pool ? -1 : 1;
    return (one->start_ns > other->start_ns) - (one->start_ns < other->start_ns);
}

/* Takes the waits of one pool, from `*next` on. */
static void report_pool(struct search *search, size_t *next, struct findings *findings)
{
    const struct wait *waits = search->waits;
    string_id pool = waits[*next].pool;
    struct findings found = {0};
    double total_ns = 0;
    while (*next < search->wait_count && waits[*next].pool == pool) {
        size_t first = (*next)++;
        int64_t end_ns = waits[first].end_ns;
        for (; *next < search->wait_count && waits[*next].pool == pool &&
               waits[*next].start_ns < end_ns;
             ++*next)
            end_ns = time_max(end_ns, waits[*next].end_ns);
        struct finding finding;
        if (judge_overlap(search, waits + first, *next - first, &finding))
            findings_add(&found, &finding);
        total_ns += (double)(end_ns - waits[first].start_ns);
    }
    bool is_steady = total_ns > STEADY_SHARE * (double)search->survey->covered_ns;
    for (size_t i = 0; i < found.count; i++) {
        if (!is_steady || (found.count == 1 && found.items[i].kind == STALL_LOCK))
            findings_add(findings, &found.items[i]);
    }
    findings_release(&found);
}

void search_waits(const struct survey *survey, const struct load *load, struct findings *findings)
{
    struct search search = {
        .survey = survey,
        .load = load,
        .followers = memory_allocate(survey->thread_count, sizeof(struct follower)),
        .pools = memory_allocate(survey->thread_count + 1, sizeof(struct pool)),
        .shortest_ns = SHORTEST_WAIT_NS,
    };
    survey_play_in_order(survey, true, follow, &search);
    for (size_t i = 0; i < survey->thread_count; i++)
        close_wait(&search, &search.followers[i]);
    measure_pools(&search);

    size_t kept = 0;
    for (size_t i = 0; i < search.wait_count; i++) {
        if (is_rare(&search, &search.waits[i]))
            search.waits[kept++] = search.waits[i];
    }
    search.wait_count = kept;
    if (kept > 0)
        qsort(search.waits, kept, sizeof(*search.waits), compare_waits);
    for (size_t next = 0; next < search.wait_count;)
        report_pool(&search, &next, findings);

    for (size_t i = 0; i <= survey->thread_count; i++)
        free(search.pools[i].threads);
    map_release(&search.place_numbers);
    map_release(&search.pool_numbers);
    free(search.followers);
    free(search.places);
    free(search.pools);
    free(search.waits);
}
