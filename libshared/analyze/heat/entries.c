#include "analyze/heat/entries.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/memory.h"
#include "base/sort.h"
#include "base/units.h"

/* These two keep the page within its size. */
#define MOST_ENTRIES 1500000
#define MOST_FRAMES_IN_TREE 300000

#define TRACK_SHIFT 60
#define CELL_SHIFT 32
#define CELL_MASK ((1U << (TRACK_SHIFT - CELL_SHIFT)) - 1)

#define BATCH_SIZE 64

struct addition {
    uint64_t key;
    double amount;
};

struct entries {
    const struct heat_axis *axis;
    uint32_t cells_per_block;
    uint32_t longest_range; /* in cells */
    struct map sums;        /* from track, cell and stack to the bits of a double */
    /* Each sum is a cache miss, so it waits here while it is fetched. */
    struct addition batch[BATCH_SIZE];
    size_t batch_count;
};

struct entries *entries_create(const struct heat_axis *axis)
{
    struct entries *entries = memory_allocate(1, sizeof(*entries));
    *entries = (struct entries){axis, .cells_per_block = 1};
    for (size_t i = 0; i < axis->range_count; i++)
        entries->longest_range = time_max(entries->longest_range, axis->ranges[i].cell_count);
    return entries;
}

static double amount_in(uint64_t bits)
{
    double amount;
    memcpy(&amount, &bits, sizeof(amount));
    return amount;
}

static uint32_t cell_in(uint64_t key)
{
    return (key >> CELL_SHIFT) & CELL_MASK;
}

static void add_batch(struct entries *entries)
{
    for (size_t i = 0; i < entries->batch_count; i++) {
        uint64_t *bits = map_insert(&entries->sums, entries->batch[i].key);
        double amount = entries->batch[i].amount + amount_in(*bits);
        memcpy(bits, &amount, sizeof(amount));
    }
    entries->batch_count = 0;
}

static void add_sum(struct entries *entries, size_t track, stack_id stack, uint32_t cell,
                    double amount)
{
    if (entries->cells_per_block > 1)
        cell -=
            (cell - axis_range_of_cell(entries->axis, cell)->first_cell) % entries->cells_per_block;
    uint64_t key = (uint64_t)track << TRACK_SHIFT | (uint64_t)cell << CELL_SHIFT | stack;
    map_prefetch(&entries->sums, key);
    entries->batch[entries->batch_count++] = (struct addition){key, amount};
    if (entries->batch_count == BATCH_SIZE)
        add_batch(entries);
}

/* Sums again, into the current blocks, and with each stack replaced if `stand_ins` is given. */
static void regroup(struct entries *entries, const stack_id *stand_ins)
{
    AUTO_MAP old = entries->sums;
    entries->sums = (struct map){0};
    map_reserve(&entries->sums, old.count);
    for (size_t i = 0; i < old.capacity; i++) {
        uint64_t key = old.entries[i].key;
        if (key)
            add_sum(entries, key >> TRACK_SHIFT,
                    stand_ins ? stand_ins[(stack_id)key] : (stack_id)key, cell_in(key),
                    amount_in(old.entries[i].value));
    }
    add_batch(entries);
}

static void keep_within_limit(struct entries *entries)
{
    while (entries->sums.count > MOST_ENTRIES &&
           entries->cells_per_block < entries->longest_range) {
        int64_t cell_ns = entries->axis->cell_ns;
        entries->cells_per_block = axis_coarser(entries->cells_per_block * cell_ns) / cell_ns;
        regroup(entries, NULL);
    }
}

void entries_add(struct entries *entries, size_t track, stack_id stack, uint32_t cell,
                 double amount)
{
    add_sum(entries, track, stack, cell, amount);
    /* Near the limit nothing waits, so that the map never grows past it. */
    if (entries->sums.count + entries->batch_count > MOST_ENTRIES) {
        add_batch(entries);
        keep_within_limit(entries);
    }
}

void entries_spread(struct entries *entries, size_t track, stack_id stack, struct heat_range time,
                    double per_ns)
{
    const struct heat_axis *axis = entries->axis;
    const struct heat_range *range = axis_range_at(axis, time.start_ns);
    for (int64_t start = time.start_ns; start < time.end_ns;) {
        int64_t block_ns = entries->cells_per_block * axis->cell_ns;
        int64_t block = (start - range->grid_ns) / block_ns;
        int64_t end = time_min(time.end_ns, range->grid_ns + (block + 1) * block_ns);
        entries_add(entries, track, stack, range->first_cell + block * entries->cells_per_block,
                    per_ns * (double)(end - start));
        start = end;
    }
}

/* By stack id: the share of a track that is spent in it and below it, summed over the tracks. */
static float *find_shares(const struct entries *entries, const struct view *view)
{
    float *shares = memory_allocate_resident(view->profile->stacks.count, sizeof(*shares));
    for (size_t i = 0; i < entries->sums.capacity; i++) {
        const struct map_entry *sum = &entries->sums.entries[i];
        double total = view_event_amount(&view->events[sum->key >> TRACK_SHIFT]);
        if (sum->key && total > 0)
            shares[(stack_id)sum->key] += (float)(amount_in(sum->value) / total);
    }
    for (stack_id id = view->profile->stacks.count - 1; id > 0; id--)
        shares[profile_stack(view->profile, id)->caller] += shares[id];
    return shares;
}

static size_t count_above(const float *shares, size_t count, float least)
{
    size_t above = 0;
    for (size_t i = 0; i < count; i++)
        above += shares[i] > least;
    return above;
}

static void cut_rare_stacks(struct entries *entries, const struct view *view, struct heat *heat)
{
    size_t count = view->profile->stacks.count;
    AUTO_FREE float *shares = find_shares(entries, view);
    if (count_above(shares, count, 0) <= MOST_FRAMES_IN_TREE)
        return;
    float least = 1e-9F;
    while (count_above(shares, count, least * 4) > MOST_FRAMES_IN_TREE)
        least *= 4;
    while (count_above(shares, count, least) > MOST_FRAMES_IN_TREE)
        least *= 1.25F;
    AUTO_FREE stack_id *stand_ins = memory_allocate(count, sizeof(*stand_ins));
    for (stack_id id = 1; id < count; id++) {
        stack_id caller = profile_stack(view->profile, id)->caller;
        stand_ins[id] = shares[id] > least || caller == STACK_NONE ? id : stand_ins[caller];
    }
    regroup(entries, stand_ins);
    buffer_append_format(&heat->coarsening,
                         "Frames with less than 1 part in %s of an event count as their caller.\n",
                         units_format_count((double)(int64_t)(1 / least)).text);
}

/* Releases the map, and leaves its entries in `sums` in the order of their keys. */
static size_t take_sorted_sums(struct entries *entries, struct map_entry **sums)
{
    struct map *map = &entries->sums;
    size_t count = 0;
    for (size_t i = 0; i < map->capacity; i++) {
        map->entries[count] = map->entries[i];
        count += map->entries[i].key != 0;
    }
    sort_by_key(map->entries, count, sizeof(*map->entries));
    *sums = map->entries;
    *map = (struct map){0};
    return count;
}

static void list_entries(struct entries *entries, struct heat *heat)
{
    AUTO_FREE struct map_entry *sums = NULL;
    size_t count = take_sorted_sums(entries, &sums);
    for (size_t i = 0; i < count; i++)
        heat->tracks[sums[i].key >> TRACK_SHIFT].entry_count++;
    size_t next = 0;
    for (struct heat_track *track = heat->tracks; track < heat->tracks + heat->track_count;
         track++) {
        track->entries = memory_allocate(track->entry_count, sizeof(*track->entries));
        for (size_t i = 0; i < track->entry_count; i++, next++)
            track->entries[i] =
                (struct heat_entry){cell_in(sums[next].key), (stack_id)sums[next].key,
                                    (float)amount_in(sums[next].value)};
    }
}

static void list_rows(const struct heat_track *track, size_t stack_count, struct view_event *event)
{
    AUTO_FREE uint32_t *row_numbers = memory_allocate_resident(stack_count, sizeof(*row_numbers));
    for (size_t i = 0; i < track->entry_count; i++) {
        uint32_t *number = &row_numbers[track->entries[i].stack];
        *number = *number ?: ++event->row_count;
    }
    event->rows = memory_allocate_resident(event->row_count, sizeof(*event->rows));
    for (size_t i = 0; i < track->entry_count; i++) {
        const struct heat_entry *entry = &track->entries[i];
        struct view_row *row = &event->rows[row_numbers[entry->stack] - 1];
        double share = entry->amount > 0 ? entry->amount / view_event_amount(event) : 0;
        row->stack = entry->stack;
        row->samples += event->shows_samples ? entry->amount : share * event->samples;
        row->weight += event->shows_samples ? share * event->weight : entry->amount;
    }
}

void entries_finish(struct entries *entries, struct view *view, struct heat *heat)
{
    add_batch(entries);
    cut_rare_stacks(entries, view, heat);
    heat->cells_per_block = entries->cells_per_block;
    if (heat->cells_per_block > 1)
        buffer_append_format(
            &heat->coarsening, "Stacks are known to the nearest %s.\n",
            units_format_duration((double)heat->cells_per_block * heat->axis.cell_ns).text);
    list_entries(entries, heat);
    for (size_t i = 0; i < heat->track_count; i++)
        list_rows(&heat->tracks[i], view->profile->stacks.count, &view->events[i]);
    free(entries);
}
