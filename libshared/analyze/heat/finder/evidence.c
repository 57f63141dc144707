#include "analyze/heat/finder/evidence.h"

#include <stdlib.h>

#include "base/memory.h"

#define LOOK_BACK_NS MILLISECONDS(300)
#define MOST_WITNESSES 1500000

struct gatherer {
    const struct survey *survey;
    const struct findings *findings;
    int64_t *latest_end_ns;   /* of each finding and those before it */
    size_t *counts;           /* of each finding's witnesses */
    struct record_table keys; /* witnesses without their amounts */
    float *amounts;
    size_t amount_capacity;
    event_type_id *wait_types;
};

static void add(struct gatherer *gatherer, struct witness witness, double amount_ns)
{
    /* The few that name a lock's waiters and holders are never crowded out. */
    bool is_key = witness.role == ROLE_WANTS_THE_LOCK || witness.role == ROLE_HOLDS_THE_LOCK;
    size_t share = MOST_WITNESSES / gatherer->findings->count;
    if (amount_ns <= 0 || gatherer->counts[witness.finding] >= (is_key ? 2 * share : share))
        return;
    size_t known = gatherer->keys.count;
    uint32_t id = record_table_intern(&gatherer->keys, &witness);
    gatherer->counts[witness.finding] += gatherer->keys.count - known;
    gatherer->amounts =
        memory_reserve(gatherer->amounts, &gatherer->amount_capacity, id + 1, sizeof(float));
    gatherer->amounts[id] += (float)amount_ns;
}

static double part_within(int64_t start_ns, int64_t end_ns, int64_t from_ns, int64_t to_ns)
{
    if (end_ns <= start_ns)
        return start_ns >= from_ns && start_ns < to_ns;
    return (double)time_overlap(start_ns, end_ns, from_ns, to_ns) / (double)(end_ns - start_ns);
}

static void add_lock_wait(struct gatherer *gatherer, const struct event *event,
                          struct witness witness, double wait_ns)
{
    const struct profile *profile = gatherer->survey->profile;
    witness.role = ROLE_WANTS_THE_LOCK;
    add(gatherer, witness, wait_ns);
    for (holding_id id = event->holders; id; id = profile_holding(profile, id)->next) {
        const struct holding *holding = profile_holding(profile, id);
        struct witness holder = {witness.finding, ROLE_HOLDS_THE_LOCK, holding->thread,
                                 .stack = holding->stack};
        add(gatherer, holder, wait_ns * holding->share / HOLDING_WHOLE);
    }
}

static void add_to_finding(struct gatherer *gatherer, uint32_t index, const struct event *event,
                           int64_t end_ns)
{
    const struct survey *survey = gatherer->survey;
    const struct finding *finding = &gatherer->findings->items[index];
    struct witness witness = {index, .thread = event->thread, event->stack, event->state};
    double part = part_within(event->time_ns, end_ns, finding->start_ns, finding->end_ns);
    double within_ns = part * (double)(end_ns - event->time_ns);
    if (finding->sign == SIGN_LOCK_EVENTS && survey_is_lock(survey, event) &&
        event->class_name == finding->name && event->address == finding->address)
        add_lock_wait(gatherer, event, witness, within_ns);

    struct sighting sighting;
    if (event->state == STATE_PAUSED) {
        witness.role = ROLE_IS_PAUSED;
        add(gatherer, witness, within_ns);
    } else if (survey_sight(survey, event, &sighting)) {
        static const enum role ROLES[] = {[ACTIVITY_RUN] = ROLE_RUNS,
                                          [ACTIVITY_WAIT] = ROLE_WAITS,
                                          [ACTIVITY_READY] = ROLE_IS_READY};
        witness.state = sighting.state;
        witness.role = ROLES[sighting.activity];
        /* Thousands of idle threads would crowd out the rest, and matter only in a silence. */
        if (witness.role != ROLE_WAITS || finding->sign == SIGN_SILENCE ||
            !(survey->clues.of_stack[event->stack] & CLUE_IDLE))
            add(gatherer, witness, part * sighting.amount_ns);
        if (witness.role == ROLE_WAITS && part > 0.5 &&
            survey->threads[event->thread].pool == finding->pool &&
            !(survey->clues.of_stack[event->stack] & CLUE_IDLE))
            gatherer->wait_types[index] = event->type;
        witness.role = ROLE_RAN_BEFORE;
        part = part_within(event->time_ns, end_ns, finding->start_ns - LOOK_BACK_NS,
                           finding->start_ns);
        if (sighting.activity == ACTIVITY_RUN && finding->kind != STALL_BURST)
            add(gatherer, witness, part * sighting.amount_ns);
    } else if (source_family(survey->source, event) == FAMILY_WALL &&
               event->state == STATE_RUNNING) {
        witness.role = ROLE_SEEMS_TO_RUN;
        add(gatherer, witness, within_ns);
    }
}

static void add_event(void *context, const struct event *event)
{
    struct gatherer *gatherer = context;
    const struct findings *findings = gatherer->findings;
    size_t low = 0;
    for (size_t high = findings->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (gatherer->latest_end_ns[middle] > event->time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    int64_t end_ns = source_end(gatherer->survey->source, event);
    for (; low < findings->count && findings->items[low].start_ns - LOOK_BACK_NS <= end_ns; low++)
        add_to_finding(gatherer, (uint32_t)low, event, end_ns);
}

static int compare_witnesses(const void *left, const void *right)
{
    const struct witness *one = left;
    const struct witness *other = right;
    if (one->finding != other->finding)
        return one->finding < other->finding ? -1 : 1;
    if (one->thread != other->thread)
        return one->thread < other->thread ? -1 : 1;
    if (one->stack != other->stack)
        return one->stack < other->stack ? -1 : 1;
    return (int)one->role - (int)other->role;
}

void evidence_gather(const struct survey *survey, const struct findings *findings,
                     struct evidence *evidence)
{
    AUTO_FREE int64_t *latest_end_ns = memory_allocate(findings->count, sizeof(int64_t));
    AUTO_FREE size_t *counts = memory_allocate(findings->count, sizeof(size_t));
    for (size_t i = 0; i < findings->count; i++)
        latest_end_ns[i] = time_max(findings->items[i].end_ns, i ? latest_end_ns[i - 1] : 0);
    struct gatherer gatherer = {survey, findings, latest_end_ns, .counts = counts};
    evidence->wait_types = memory_allocate(findings->count, sizeof(event_type_id));
    gatherer.wait_types = evidence->wait_types;
    record_table_init(&gatherer.keys, sizeof(struct witness));
    if (findings->count > 0)
        tape_play(survey->source->tape, add_event, &gatherer);

    evidence->witnesses = memory_allocate(gatherer.keys.count, sizeof(struct witness));
    evidence->count = 0;
    for (size_t id = 0; id < gatherer.keys.count && id < gatherer.amount_capacity; id++) {
        struct witness witness = ((const struct witness *)gatherer.keys.records)[id];
        witness.amount_ns = gatherer.amounts[id];
        if (witness.amount_ns > 0)
            evidence->witnesses[evidence->count++] = witness;
    }
    qsort(evidence->witnesses, evidence->count, sizeof(struct witness), compare_witnesses);
    record_table_release(&gatherer.keys);
    free(gatherer.amounts);
}

void evidence_release(struct evidence *evidence)
{
    free(evidence->witnesses);
    free(evidence->wait_types);
}
