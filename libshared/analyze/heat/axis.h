/* The times that the inputs cover, cut into cells. The gaps between them take no cells. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FINEST_CELL_NS 20000000

struct heat_range {
    int64_t start_ns;
    int64_t end_ns;
    int64_t grid_ns; /* where its first cell starts: a whole number of cells after the origin */
    uint32_t first_cell;
    uint32_t cell_count;
};

struct heat_axis {
    int64_t origin_ns;         /* the start of the input, from which --from counts */
    bool is_epoch;             /* the clock counts from 1970 */
    struct heat_range *ranges; /* in order, and apart; none if the selection is empty */
    size_t range_count;
    int64_t cell_ns;
    uint32_t cell_count;
};

/* The next of the lengths that cells may have. Each is a multiple of the one before. */
int64_t axis_coarser(int64_t length_ns);

/* Copies `model`, and cuts it into cells of this length, or longer if there would be too many. */
void axis_cut(const struct heat_axis *model, int64_t cell_ns, size_t most_cells,
              struct heat_axis *axis);
void axis_release(struct heat_axis *axis);

/* The first range that ends after the time, or else the last. There must be one. */
const struct heat_range *axis_range_at(const struct heat_axis *axis, int64_t time_ns);
const struct heat_range *axis_range_of_cell(const struct heat_axis *axis, uint32_t cell);

/* A time outside the ranges gives a cell at the edge of one. */
uint32_t axis_cell_at(const struct heat_axis *axis, int64_t time_ns);
int64_t axis_cell_start(const struct heat_axis *axis, uint32_t cell);

/* How much of the time from `start_ns` to `end_ns` lies in the ranges. */
int64_t axis_covered(const struct heat_axis *axis, int64_t start_ns, int64_t end_ns);

static inline int64_t time_min(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static inline int64_t time_max(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

/* For qsort(), of int64_t. */
static inline int time_compare(const void *left, const void *right)
{
    int64_t one = *(const int64_t *)left;
    int64_t other = *(const int64_t *)right;
    return (one > other) - (one < other);
}

/* The length that two intervals have in common. */
static inline int64_t time_overlap(int64_t start, int64_t end, int64_t other_start,
                                   int64_t other_end)
{
    return time_max(0, time_min(end, other_end) - time_max(start, other_start));
}
