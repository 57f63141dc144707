#include <math.h>

#include "analyze/heat/finder/searches.h"

#define SHORTEST_BURST_NS MILLISECONDS(100)
#define SHORTEST_STARVATION_NS MILLISECONDS(200)
#define LONGEST_DIP_NS MILLISECONDS(300)
#define SHORTEST_SIDE_NS MILLISECONDS(300)
#define LEAST_LEVEL 0.03
#define LEAST_RISE 0.4 /* in threads */

/* What is usual is measured anew in each block, so longer blocks find longer rises. */
static const int64_t BLOCKS_NS[] = {20 * NS_PER_SECOND, 600 * NS_PER_SECOND};

struct search {
    const struct survey *survey;
    const struct load *load;
    const float *series;
    enum stall_kind kind;
    struct findings found;
};

/* The level above which a step speaks for `high` and against `low`, if samples fall at random. */
static double dividing_level(double low, double high)
{
    low = fmax(low, LEAST_LEVEL);
    return high > low ? (high - low) / log(high / low) : low;
}

/*
 * Returns the first stretch, starting before `last_start`, that stays above the level on the whole.
 * It is empty if there is none.
 */
static struct stretch next_stretch_above(const struct search *search, struct stretch within,
                                         uint32_t last_start, double level)
{
    double step = level * (double)search->load->axis.cell_ns;
    struct stretch best = {within.first, within.first};
    while (best.first < last_start && search->series[best.first] <= step)
        best.first++;
    best.end = best.first;
    double sum = 0;
    double highest = 0;
    for (uint32_t cell = best.first; cell < within.end && best.first < last_start; cell++) {
        sum += search->series[cell] - step;
        if (sum > highest) {
            highest = sum;
            best.end = cell + 1;
        }
        if (sum <= 0 || highest - sum > level * LONGEST_DIP_NS)
            break;
    }
    return best;
}

/* Now that its height is known, the edges can be placed better. */
static struct stretch sharpen(const struct search *search, struct stretch rough, double usual)
{
    double level = dividing_level(usual, load_level(search->load, search->series, rough));
    struct stretch best = {rough.first, rough.first};
    for (struct stretch rest = rough; rest.first < rest.end;) {
        struct stretch part = next_stretch_above(search, rest, rest.end, level);
        if (part.end - part.first > best.end - best.first)
            best = part;
        rest.first = part.end;
    }
    return best;
}

static bool is_beyond_chance(const struct search *search, const struct finding *rise)
{
    const struct survey *survey = search->survey;
    double samples_at_one = (double)finding_length(rise) / survey->run_interval_ns;
    double seen = rise->level * samples_at_one;
    double expected = fmax(rise->usual_level, LEAST_LEVEL) * samples_at_one;
    double surprise = seen * log(seen / expected) - (seen - expected);
    /* Sliced text has no calls to follow, so there a lesser rise is judged by its stacks. */
    double margin = survey->source->window_ns ? 2 : 8;
    return surprise > log((double)survey->covered_ns / (double)finding_length(rise)) + margin;
}

static bool is_a_stall(const struct search *search, struct stretch stretch,
                       const struct finding *rise)
{
    if (rise->level < rise->usual_level + LEAST_RISE)
        return false;
    if (search->kind == STALL_BURST)
        return finding_length(rise) >= SHORTEST_BURST_NS &&
               rise->level >= 1.5 * rise->usual_level && is_beyond_chance(search, rise);
    double running = load_level(search->load, search->load->program, stretch);
    return finding_length(rise) >= SHORTEST_STARVATION_NS && rise->level >= 4 * rise->usual_level &&
           rise->level >= rise->usual_level + 1.5 * LEAST_RISE && rise->level >= 3 * running;
}

static void judge(struct search *search, struct stretch rough, double usual)
{
    const struct load *load = search->load;
    if (load_length(load, rough) < SHORTEST_BURST_NS / 2)
        return;
    struct stretch stretch = sharpen(search, rough, usual);
    struct stretch sides[2];
    load_sides(load, stretch, time_max(NS_PER_SECOND, 2 * load_length(load, stretch)), sides);
    /* With nothing on one side, it is how the program starts or ends. */
    if (stretch.end == stretch.first || load_length(load, sides[0]) < SHORTEST_SIDE_NS ||
        load_length(load, sides[1]) < SHORTEST_SIDE_NS)
        return;
    struct finding rise = {
        .start_ns = axis_cell_start(&load->axis, stretch.first),
        .kind = search->kind,
        .sign = search->kind == STALL_BURST ? SIGN_RISE : SIGN_READY_THREADS,
        .level = (float)load_level(load, search->series, stretch),
        .usual_level = (float)fmax(usual, fmax(load_usual_level(load, search->series, sides[0]),
                                               load_usual_level(load, search->series, sides[1]))),
    };
    rise.end_ns = rise.start_ns + load_length(load, stretch);
    if (is_a_stall(search, stretch, &rise))
        findings_add(&search->found, &rise);
}

static void search_range(struct search *search, const struct heat_range *range, int64_t block_ns)
{
    const struct load *load = search->load;
    struct stretch rest = {range->first_cell, range->first_cell + range->cell_count};
    uint32_t blocks = (uint32_t)time_max(1, load_length(load, rest) / block_ns);
    for (uint32_t i = 0; i < blocks; i++) {
        struct stretch block = {range->first_cell + (uint64_t)range->cell_count * i / blocks,
                                range->first_cell + (uint64_t)range->cell_count * (i + 1) / blocks};
        double usual = load_usual_level(load, search->series, block);
        double level = dividing_level(usual, fmax(1.8 * usual, usual + 1.5 * LEAST_RISE));
        while (rest.first < block.end) {
            struct stretch rough = next_stretch_above(search, rest, block.end, level);
            judge(search, rough, usual);
            rest.first = rough.end;
        }
    }
}

static void search_series(struct search search, int64_t block_ns, struct findings *findings)
{
    const struct heat_axis *axis = &search.load->axis;
    for (size_t i = 0; i < axis->range_count; i++)
        search_range(&search, &axis->ranges[i], block_ns);
    double total_ns = 0;
    for (size_t i = 0; i < search.found.count; i++)
        total_ns += (double)finding_length(&search.found.items[i]);
    bool is_steady = total_ns > STEADY_SHARE * (double)search.survey->covered_ns;
    for (size_t i = 0; i < search.found.count && !is_steady; i++) {
        const struct finding *rise = &search.found.items[i];
        if (block_ns == BLOCKS_NS[0] || finding_length(rise) > BLOCKS_NS[0] / 4)
            findings_add(findings, rise);
    }
    findings_release(&search.found);
}

void search_rises(const struct survey *survey, const struct load *load, struct findings *findings)
{
    struct search bursts = {survey, load, load->program, .kind = STALL_BURST};
    struct search starvation = {survey, load, load->ready, .kind = STALL_STARVATION};
    for (size_t i = 0; i < 2 && (i == 0 || survey->covered_ns > 2 * BLOCKS_NS[0]); i++) {
        search_series(bursts, BLOCKS_NS[i], findings);
        search_series(starvation, BLOCKS_NS[i], findings);
    }
}
