/* How many threads were running or ready, in fine steps of time. */
#pragma once

#include "analyze/heat/finder/survey.h"

#define LOAD_MOST_POOLS 3

/* Each series gives nanoseconds of threads' time for each cell of the axis. */
struct load {
    struct heat_axis axis;
    float *program;
    float *collector; /* the threads that work during a pause */
    float *ready;
    struct {
        string_id name;
        float *series;
    } pools[LOAD_MOST_POOLS]; /* the busiest, unless one does all the work */
    size_t pool_count;
};

void load_measure(const struct survey *survey, struct load *load);
void load_release(struct load *load);

/* Cells from `first` to just before `end`. */
struct stretch {
    uint32_t first;
    uint32_t end;
};

struct stretch load_stretch(const struct load *load, int64_t start_ns, int64_t end_ns);

/* The mean number of threads. */
double load_level(const struct load *load, const float *series, struct stretch stretch);

/* The same over the middle third of its levels, so that bursts and freezes do not move it. */
double load_usual_level(const struct load *load, const float *series, struct stretch stretch);

/* The stretches of this length before and after one, as far as its range goes. */
void load_sides(const struct load *load, struct stretch stretch, int64_t length_ns,
                struct stretch sides[2]);

static inline int64_t load_length(const struct load *load, struct stretch stretch)
{
    return (stretch.end - stretch.first) * load->axis.cell_ns;
}
