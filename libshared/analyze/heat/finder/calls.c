/*
 * A thread that is always busy can stall with no change in its use of the CPU: it stays in one call
 * when it should be serving others. This follows each thread's stack from sample to sample, as a
 * flame chart does, and lists the calls that last.
 */

#include <math.h>
#include <stdlib.h>

#include "analyze/heat/finder/searches.h"
#include "base/memory.h"

#define SHORTEST_CALL_NS MILLISECONDS(150)
#define LONGEST_GAP_NS MILLISECONDS(150)
#define FEWEST_SAMPLES 6
#define LEAST_LEVEL 0.15
#define RARE_SHARE 0.3
#define MOST_CALLS 200000
#define EDGE_NS MILLISECONDS(300)

/* These count the callees too. */
struct path_facts {
    float run_ns;
    float run_in_calls_ns; /* that were long enough to list */
    float calls_ns;
    float first_second; /* from the origin */
    float last_second;
};

struct call {
    int64_t start_ns;
    int64_t end_ns;
    thread_id thread;
    path_id path;   /* the deepest that was there all the time */
    path_id before; /* the samples on either side; 0 if the thread did not run */
    path_id after;
    double run_ns; /* while it is open: the thread's total at its start */
};

struct follower {
    struct call *open; /* from the outermost */
    size_t depth;
    size_t capacity;
    path_id path;
    int64_t last_ns;
    double run_ns;
};

struct search {
    const struct survey *survey;
    const struct paths *paths;
    struct path_facts *facts;
    struct follower *followers; /* by thread id */
    struct call *calls;
    size_t call_count;
    size_t call_capacity;
    int64_t shortest_ns;
    int64_t longest_gap_ns;
};

static path_id caller_of(const struct search *search, path_id id)
{
    return search->paths->callers[id];
}

static float second_of(const struct search *search, int64_t time_ns)
{
    return (float)(time_ns - search->survey->source->axis.origin_ns) / NS_PER_SECOND;
}

static void drop_short_calls(struct search *search)
{
    search->shortest_ns += search->shortest_ns / 2;
    size_t kept = 0;
    for (size_t i = 0; i < search->call_count; i++) {
        if (search->calls[i].end_ns - search->calls[i].start_ns >= search->shortest_ns)
            search->calls[kept++] = search->calls[i];
    }
    search->call_count = kept;
}

/* The frames below `stays` have returned. */
static void close_call(struct search *search, const struct follower *follower, struct call call,
                       path_id stays, path_id after)
{
    call.run_ns = follower->run_ns - call.run_ns;
    double samples = call.run_ns / search->survey->run_interval_ns;
    if (samples < FEWEST_SAMPLES - 0.5)
        return;
    int64_t margin_ns = (int64_t)((double)(follower->last_ns - call.start_ns) / (samples - 1) / 2);
    call.start_ns -= margin_ns;
    call.end_ns = follower->last_ns + margin_ns;
    call.after = after;
    if (call.end_ns - call.start_ns < SHORTEST_CALL_NS)
        return;
    for (path_id id = call.path; id > stays; id = caller_of(search, id)) {
        search->facts[id].run_in_calls_ns += (float)call.run_ns;
        search->facts[id].calls_ns += (float)(call.end_ns - call.start_ns);
    }
    while (search->call_count == MOST_CALLS)
        drop_short_calls(search);
    search->calls =
        memory_reserve(search->calls, &search->call_capacity, search->call_count + 1, sizeof(call));
    search->calls[search->call_count++] = call;
}

static void return_to(struct search *search, struct follower *follower, path_id common,
                      path_id after)
{
    while (follower->depth > 0 && follower->open[follower->depth - 1].path > common) {
        struct call *call = &follower->open[follower->depth - 1];
        path_id outer = follower->depth > 1 ? call[-1].path : 0;
        close_call(search, follower, *call, outer > common ? outer : common, after);
        call->path = common;
        follower->depth -= outer >= common;
    }
}

static void follow(void *context, const struct sighting *sighting)
{
    const unsigned unsure = TRAIT_INCOMPLETE | TRAIT_TRUNCATED | TRAIT_NO_STACK;
    struct search *search = context;
    struct follower *follower = &search->followers[sighting->thread];
    if (search->survey->source->traits.of_stack[sighting->stack] & unsure)
        return;
    path_id path = search->paths->of_stack[sighting->stack];
    struct path_facts *facts = &search->facts[path];
    facts->run_ns += sighting->amount_ns;
    facts->first_second = fminf(facts->first_second, second_of(search, sighting->start_ns));
    facts->last_second = fmaxf(facts->last_second, second_of(search, sighting->start_ns));

    if (llabs(sighting->start_ns - follower->last_ns) > search->longest_gap_ns) {
        return_to(search, follower, 0, 0);
        follower->path = 0;
    }
    path_id common = paths_common_caller(search->paths, follower->path, path);
    return_to(search, follower, common, path);
    if (path != common) {
        if (follower->depth == follower->capacity)
            follower->open = memory_reserve(follower->open, &follower->capacity,
                                            follower->depth + 1, sizeof(*follower->open));
        follower->open[follower->depth++] =
            (struct call){sighting->start_ns, .thread = sighting->thread, .path = path,
                          .before = follower->path, .run_ns = follower->run_ns};
    }
    follower->path = path;
    follower->run_ns += sighting->amount_ns;
    /* A batch of wall samples ends one interval after its last. */
    follower->last_ns =
        time_max(sighting->start_ns, sighting->end_ns - (int64_t)search->survey->run_interval_ns);
}

static void add_callees(struct search *search)
{
    for (path_id id = search->paths->count - 1; id > 0; id--) {
        const struct path_facts *callee = &search->facts[id];
        struct path_facts *caller = &search->facts[caller_of(search, id)];
        caller->run_ns += callee->run_ns;
        caller->first_second = fminf(caller->first_second, callee->first_second);
        caller->last_second = fmaxf(caller->last_second, callee->last_second);
    }
}

/* The outermost frame of `other` that the call does not share. */
static const struct path_facts *branch_of(const struct search *search, const struct call *call,
                                          path_id other)
{
    path_id common = paths_common_caller(search->paths, call->path, other);
    while (other != common && caller_of(search, other) != common)
        other = caller_of(search, other);
    return &search->facts[other];
}

/* A step in a sequence is not an interruption: what came before it never comes again. */
static bool is_an_interruption(const struct search *search, const struct call *call)
{
    const struct heat_range *range = axis_range_at(&search->survey->source->axis, call->start_ns);
    return call->start_ns > range->start_ns + EDGE_NS && call->end_ns < range->end_ns - EDGE_NS &&
           branch_of(search, call, call->before)->last_second > second_of(search, call->end_ns) &&
           branch_of(search, call, call->after)->first_second < second_of(search, call->start_ns);
}

static bool is_rare(const struct search *search, const struct call *call)
{
    const struct survey *survey = search->survey;
    const struct path_facts *facts = &search->facts[call->path];
    double covered_ns = (double)survey->covered_ns;
    if (call->run_ns < LEAST_LEVEL * (double)(call->end_ns - call->start_ns) ||
        facts->run_ns > RARE_SHARE * fmax(survey->run_ns, covered_ns) ||
        facts->calls_ns > STEADY_SHARE * covered_ns)
        return false;
    /* Many short calls in a row look like one that is long. */
    double elsewhere_ns = facts->run_ns - facts->run_in_calls_ns;
    double share = elsewhere_ns / fmax(survey->run_ns - facts->run_in_calls_ns, covered_ns / 10);
    double samples = call->run_ns / survey->run_interval_ns;
    return pow(fmax(share, 0), samples / 2) * survey->run_ns / survey->run_interval_ns < 0.05;
}

static void report_calls(const struct search *search, struct findings *findings)
{
    struct findings rare = {0};
    for (const struct call *call = search->calls; call < search->calls + search->call_count;
         call++) {
        struct finding finding = {call->start_ns, call->end_ns, STALL_BURST, SIGN_LONG_CALL,
                                  .pool = search->survey->threads[call->thread].pool};
        if (is_rare(search, call) && is_an_interruption(search, call))
            findings_add(&rare, &finding);
    }
    findings_sort_by_time(&rare);
    size_t count = 0;
    double total_ns = 0;
    for (size_t i = 0; i < rare.count; i++) {
        struct finding *last = count ? &rare.items[count - 1] : NULL;
        if (last && rare.items[i].start_ns < last->end_ns)
            last->end_ns = time_max(last->end_ns, rare.items[i].end_ns);
        else
            rare.items[count++] = rare.items[i];
    }
    for (size_t i = 0; i < count; i++)
        total_ns += (double)finding_length(&rare.items[i]);
    for (size_t i = 0; i < count && total_ns < RARE_SHARE * (double)search->survey->covered_ns; i++)
        findings_add(findings, &rare.items[i]);
    findings_release(&rare);
}

void search_calls(const struct survey *survey, struct findings *findings)
{
    /* Within a window of --slice, the order of the samples is lost. */
    if (survey->source->window_ns || survey->run_ns <= 0)
        return;
    struct search search = {
        .survey = survey,
        .paths = &survey->paths,
        .facts = memory_allocate(survey->paths.count, sizeof(struct path_facts)),
        .followers = memory_allocate(survey->thread_count, sizeof(struct follower)),
        .shortest_ns = SHORTEST_CALL_NS,
        .longest_gap_ns = time_max(LONGEST_GAP_NS, (int64_t)(4 * survey->run_interval_ns)),
    };
    for (path_id id = 0; id < survey->paths.count; id++)
        search.facts[id].first_second = INFINITY;
    survey_play_in_order(survey, false, follow, &search);
    for (size_t i = 0; i < survey->thread_count; i++) {
        return_to(&search, &search.followers[i], 0, 0);
        free(search.followers[i].open);
    }
    add_callees(&search);
    if (search.call_count > 0)
        report_calls(&search, findings);
    free(search.facts);
    free(search.followers);
    free(search.calls);
}
