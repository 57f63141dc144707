#include "analyze/waits/locks.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/own_code.h"
#include "base/memory.h"

struct sign {
    uint32_t family;
    uint32_t pid;
    string_id class_name;
    function_id function;
    uint64_t line_or_address;
};

/* The waits in one function for one holder. */
struct part {
    uint32_t sign;
    function_id waiter;
    uint32_t holder_path;
    thread_id holder_thread;
};

struct lock_sum {
    double total_ns;
    double waits;
    double longest_ns;
};

void lock_tally_init(struct lock_tally *tally, struct profile *profile)
{
    *tally = (struct lock_tally){.profile = profile};
    record_table_init(&tally->signs, sizeof(struct sign));
    record_table_init(&tally->parts, sizeof(struct part));
    own_paths_init(&tally->paths, profile);
}

void lock_tally_release(struct lock_tally *tally)
{
    record_table_release(&tally->signs);
    record_table_release(&tally->parts);
    map_release(&tally->own_frames);
    own_paths_release(&tally->paths);
    free(tally->same_as);
    free(tally->sums);
}

static const struct frame *own_frame(struct lock_tally *tally, stack_id stack)
{
    uint64_t *frame = map_insert(&tally->own_frames, stack);
    if (*frame == 0)
        *frame = own_code_frame(tally->profile, stack);
    return profile_frame(tally->profile, (frame_id)*frame);
}

static uint32_t first_sign(struct lock_tally *tally, uint32_t sign)
{
    uint32_t first = sign;
    while (tally->same_as[first])
        first = tally->same_as[first];
    while (sign != first) {
        uint32_t next = tally->same_as[sign];
        tally->same_as[sign] = first;
        sign = next;
    }
    return first;
}

static uint32_t intern_sign(struct lock_tally *tally, const struct sign *sign)
{
    uint32_t id = record_table_intern(&tally->signs, sign);
    tally->same_as =
        memory_reserve(tally->same_as, &tally->same_as_capacity, id + 1, sizeof(*tally->same_as));
    return first_sign(tally, id);
}

static uint32_t identify(struct lock_tally *tally, const struct event *event, uint32_t family)
{
    uint32_t pid = profile_thread(tally->profile, event->thread)->pid;
    struct sign sign = {family, pid, event->class_name, 0, event->address};
    if (family == FAMILY_NATIVELOCK)
        return intern_sign(tally, &sign);

    uint32_t by_address = event->address ? intern_sign(tally, &sign) : 0;
    const struct frame *frame = own_frame(tally, event->stack);
    sign.function = frame->function;
    sign.line_or_address = frame->line;
    uint32_t by_line = intern_sign(tally, &sign);
    if (by_address && by_address < by_line)
        tally->same_as[by_line] = by_address;
    else if (by_address > by_line)
        tally->same_as[by_address] = by_line;
    return first_sign(tally, by_line);
}

static struct lock_sum *sum_of(struct lock_tally *tally, const struct part *part)
{
    uint32_t id = record_table_intern(&tally->parts, part);
    tally->sums = memory_reserve(tally->sums, &tally->sum_capacity, id + 1, sizeof(*tally->sums));
    return &tally->sums[id];
}

void lock_tally_add(struct lock_tally *tally, const struct event *event)
{
    const struct event_type *type = profile_event_type(tally->profile, event->type);
    if ((type->family != FAMILY_LOCK && type->family != FAMILY_NATIVELOCK) ||
        type->unit != UNIT_NANOSECONDS || (!event->class_name && !event->address))
        return;
    struct part part = {.sign = identify(tally, event, type->family),
                        .waiter = own_frame(tally, event->stack)->function};
    struct lock_sum *sum = sum_of(tally, &part);
    sum->waits += event->samples;
    sum->longest_ns = fmax(sum->longest_ns, (double)event->duration_ns);
    if (!event->holders)
        sum->total_ns += event->weight;

    for (holding_id id = event->holders; id;) {
        const struct holding *holding = profile_holding(tally->profile, id);
        part.holder_path = own_paths_of_stack(&tally->paths, holding->stack);
        part.holder_thread = holding->thread;
        sum_of(tally, &part)->total_ns += event->weight * holding->share / HOLDING_WHOLE;
        id = holding->next;
    }
}

/* Finds the heaviest of the values, such as functions, that the parts of one lock have. */
struct contest {
    struct map totals;
    uint64_t winner;
    double winner_ns;
};

static uint64_t whole(double nanoseconds)
{
    return (uint64_t)fmin(round(nanoseconds), (double)INT64_MAX);
}

static void enter(struct contest *contest, uint64_t value, double nanoseconds)
{
    uint64_t *total = map_insert(&contest->totals, value);
    *total += whole(nanoseconds);
    if (value && (double)*total > contest->winner_ns) {
        contest->winner = value;
        contest->winner_ns = (double)*total;
    }
}

struct listed_part {
    struct part part;
    struct lock_sum sum;
    size_t order;
};

static void find_holder(const struct own_paths *paths, const struct listed_part *parts,
                        size_t count, struct waited_lock *lock)
{
    struct path_times times = {0};
    struct contest stackless = {0};
    for (const struct listed_part *at = parts; at < parts + count; at++) {
        path_times_add(&times, paths, at->part.holder_path, whole(at->sum.total_ns));
        enter(&stackless, at->part.holder_path ? 0 : at->part.holder_thread, at->sum.total_ns);
    }
    uint64_t path_ns;
    uint32_t path = path_times_main(&times, &path_ns);
    struct contest threads = {0};
    for (const struct listed_part *at = parts; at < parts + count; at++) {
        if (own_paths_lies_within(paths, at->part.holder_path, path))
            enter(&threads, at->part.holder_thread, at->sum.total_ns);
    }

    bool has_path = path && (double)path_ns >= stackless.winner_ns;
    if (has_path) {
        lock->holder = own_paths_get(paths, path)->function;
        lock->holder_caller = own_paths_get(paths, own_paths_get(paths, path)->caller)->function;
    }
    lock->holder_thread = (thread_id)(has_path ? threads.winner : stackless.winner);
    lock->holder_ns = has_path ? (double)path_ns : stackless.winner_ns;
    path_times_release(&times);
    map_release(&stackless.totals);
    map_release(&threads.totals);
}

static struct waited_lock sum_lock(const struct lock_tally *tally, const struct listed_part *parts,
                                   size_t count)
{
    const struct sign *sign = (const struct sign *)tally->signs.records + parts->part.sign;
    struct waited_lock lock = {.family = sign->family, .class_name = sign->class_name};
    if (sign->family == FAMILY_NATIVELOCK)
        lock.address = sign->line_or_address;
    struct contest waiters = {0};
    for (size_t i = 0; i < count; i++) {
        lock.total_ns += parts[i].sum.total_ns;
        lock.waits += parts[i].sum.waits;
        lock.longest_ns = fmax(lock.longest_ns, parts[i].sum.longest_ns);
        enter(&waiters, parts[i].part.waiter, parts[i].sum.total_ns);
    }
    lock.total_ns = round(lock.total_ns);
    lock.waiter = (function_id)waiters.winner;
    map_release(&waiters.totals);
    find_holder(&tally->paths, parts, count, &lock);
    return lock;
}

static int compare_by_lock(const void *left, const void *right)
{
    const struct listed_part *one = left;
    const struct listed_part *other = right;
    if (one->part.sign != other->part.sign)
        return one->part.sign < other->part.sign ? -1 : 1;
    return one->order < other->order ? -1 : 1;
}

static int compare_most_waited_first(const void *left, const void *right)
{
    const struct waited_lock *one = left;
    const struct waited_lock *other = right;
    if (one->total_ns != other->total_ns)
        return one->total_ns > other->total_ns ? -1 : 1;
    if (one->address != other->address)
        return one->address < other->address ? -1 : 1;
    if (one->class_name != other->class_name)
        return one->class_name < other->class_name ? -1 : 1;
    return (one->waiter > other->waiter) - (one->waiter < other->waiter);
}

struct waited_lock *lock_tally_list(struct lock_tally *tally, size_t *count)
{
    size_t part_count = tally->parts.count - 1;
    AUTO_FREE struct listed_part *parts = memory_allocate(part_count + 1, sizeof(*parts));
    for (size_t i = 0; i < part_count; i++) {
        struct part part = ((const struct part *)tally->parts.records)[i + 1];
        part.sign = first_sign(tally, part.sign);
        parts[i] = (struct listed_part){part, tally->sums[i + 1], i};
    }
    qsort(parts, part_count, sizeof(*parts), compare_by_lock);

    struct waited_lock *locks = memory_allocate(part_count + 1, sizeof(*locks));
    *count = 0;
    for (size_t start = 0, end = 0; start < part_count; start = end) {
        while (end < part_count && parts[end].part.sign == parts[start].part.sign)
            end++;
        locks[(*count)++] = sum_lock(tally, parts + start, end - start);
    }
    qsort(locks, *count, sizeof(*locks), compare_most_waited_first);
    return locks;
}
