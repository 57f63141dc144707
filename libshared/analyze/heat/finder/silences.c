#include <math.h>

#include "analyze/heat/finder/lengths.h"
#include "analyze/heat/finder/searches.h"

#define SHORTEST_SILENCE_NS MILLISECONDS(150)
#define SHORTEST_COLLECTION_NS MILLISECONDS(100)
#define SHORTEST_SIDE_NS MILLISECONDS(300)

struct search {
    const struct survey *survey;
    const struct load *load;
    const float *series;
    string_id pool;
    struct lengths gaps;
    double gap_count;
};

/* Moves to the next run of empty cells that has samples on both sides, within the range. */
static bool next_gap(const float *series, const struct heat_range *range, struct stretch *gap)
{
    uint32_t end = range->first_cell + range->cell_count;
    uint32_t cell = (uint32_t)time_max(gap->end, range->first_cell);
    while (cell < end && series[cell] <= 0)
        cell++;
    while (cell < end && series[cell] > 0)
        cell++;
    gap->first = cell;
    while (cell < end && series[cell] <= 0)
        cell++;
    gap->end = cell;
    return cell < end;
}

/* The length of the gap in which a moment picked at random most likely lies. */
static double typical_gap(const struct load *load, const float *series, struct stretch stretch)
{
    struct lengths gaps = {0};
    uint32_t last = stretch.first;
    for (uint32_t cell = stretch.first + 1; cell <= stretch.end; cell++) {
        if (cell < stretch.end && series[cell] <= 0)
            continue;
        double length_ns = (double)load_length(load, (struct stretch){last, cell});
        lengths_add(&gaps, length_ns, length_ns);
        last = cell;
    }
    double length_ns = SHORTEST_CLASS_NS;
    while (length_ns < (double)load_length(load, stretch) &&
           lengths_from(&gaps, length_ns) > (double)load_length(load, stretch) / 2)
        length_ns *= exp2(1.001 / LENGTH_CLASSES_IN_AN_OCTAVE);
    return length_ns;
}

static void judge(const struct search *search, struct stretch gap, struct findings *findings)
{
    const struct load *load = search->load;
    double length_ns = (double)load_length(load, gap);
    double like_it_ns = lengths_from(&search->gaps, length_ns / 4) - length_ns;
    if (length_ns < SHORTEST_SILENCE_NS ||
        like_it_ns > STEADY_SHARE * (double)search->survey->covered_ns)
        return;
    struct stretch sides[2];
    load_sides(load, gap, time_max(NS_PER_SECOND / 2, (int64_t)length_ns), sides);
    double usual_gap_ns = 0;
    for (int i = 0; i < 2; i++) {
        if (load_length(load, sides[i]) < SHORTEST_SIDE_NS)
            return;
        usual_gap_ns = fmax(usual_gap_ns, typical_gap(load, search->series, sides[i]));
    }
    /* Among n samples that fall at random, the longest gap is about log(n) / 1.7 typical ones. */
    if (length_ns < usual_gap_ns * (log(search->gap_count + 1) + 4) / 1.7)
        return;
    /* The threads ran on for a while after their last sample, and before their next. */
    int64_t margin_ns = (int64_t)fmax(0, usual_gap_ns * 0.8 - (double)load->axis.cell_ns) / 2;
    int64_t start_ns = axis_cell_start(&load->axis, gap.first);
    struct finding silence = {
        start_ns + margin_ns, start_ns + (int64_t)length_ns - margin_ns,
        STALL_FREEZE,         SIGN_SILENCE,
        .pool = search->pool, .doubt_ns = (int64_t)(2 * usual_gap_ns / 1e7) * MILLISECONDS(10)};
    findings_add(findings, &silence);
}

static void search_series(struct search search, struct findings *findings)
{
    const struct heat_axis *axis = &search.load->axis;
    for (const struct heat_range *range = axis->ranges; range < axis->ranges + axis->range_count;
         range++) {
        for (struct stretch gap = {0}; next_gap(search.series, range, &gap); search.gap_count++) {
            double length_ns = (double)load_length(search.load, gap);
            lengths_add(&search.gaps, length_ns, length_ns);
        }
    }
    for (size_t i = 0; i < axis->range_count; i++) {
        for (struct stretch gap = {0}; next_gap(search.series, &axis->ranges[i], &gap);)
            judge(&search, gap, findings);
    }
}

static void judge_collection(const struct survey *survey, const struct load *load,
                             struct stretch work, struct findings *findings)
{
    const double least_level = 0.3;
    int64_t margin_ns = (int64_t)survey->run_interval_ns / 4;
    struct finding pause = {axis_cell_start(&load->axis, work.first) - margin_ns, .kind = STALL_GC,
                            .sign = SIGN_COLLECTOR_WORK};
    pause.end_ns = pause.start_ns + load_length(load, work) + 2 * margin_ns;
    if (finding_length(&pause) >= SHORTEST_COLLECTION_NS &&
        load_level(load, load->collector, work) >= least_level)
        findings_add(findings, &pause);
}

/* Without the JVM's account, a pause shows as work by its threads while the program's do none. */
static void search_collections(const struct survey *survey, const struct load *load,
                               const struct heat_range *range, struct findings *findings)
{
    double longest_rest_ns = fmax(MILLISECONDS(60), 3 * survey->run_interval_ns);
    struct stretch work = {0};
    double program_ns = 0;
    for (uint32_t cell = range->first_cell; cell < range->first_cell + range->cell_count; cell++) {
        /* A thread in native code runs on through a pause, so a stray sample does not end one. */
        double allowance_ns = (double)load_length(load, work) / 10;
        program_ns += load->program[cell];
        if (load->collector[cell] <= 0)
            continue;
        if (work.end == 0 || program_ns > allowance_ns ||
            (double)load_length(load, (struct stretch){work.end, cell}) > longest_rest_ns) {
            judge_collection(survey, load, work, findings);
            work.first = cell;
            program_ns = 0;
        }
        work.end = cell + 1;
    }
    judge_collection(survey, load, work, findings);
}

void search_silences(const struct survey *survey, const struct load *load,
                     struct findings *findings)
{
    /* Wall samples are too sparse for this, and show the waits themselves. */
    if (!survey->has_cpu_samples)
        return;
    search_series((struct search){survey, load, .series = load->program}, findings);
    for (size_t i = 0; i < load->pool_count; i++)
        search_series(
            (struct search){survey, load, load->pools[i].series, .pool = load->pools[i].name},
            findings);
    for (size_t i = 0; i < load->axis.range_count && !survey->has_pause_events; i++)
        search_collections(survey, load, &load->axis.ranges[i], findings);
}
