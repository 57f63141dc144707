#include "analyze/heat/axis.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"

int64_t axis_coarser(int64_t length_ns)
{
    static const int64_t MILLISECONDS[] = {20,    100,   500,    1000,   5000,    10000,
                                           30000, 60000, 300000, 600000, 1800000, 3600000};
    for (size_t i = 0; i < ARRAY_LENGTH(MILLISECONDS); i++) {
        int64_t step = MILLISECONDS[i] * NS_PER_MILLISECOND;
        if (step > length_ns && step % length_ns == 0)
            return step;
    }
    return 2 * length_ns;
}

static uint64_t place_ranges(struct heat_axis *axis)
{
    uint64_t count = 0;
    for (size_t i = 0; i < axis->range_count; i++) {
        struct heat_range *range = &axis->ranges[i];
        range->grid_ns = range->start_ns - (range->start_ns - axis->origin_ns) % axis->cell_ns;
        uint64_t cells = (range->end_ns - range->grid_ns - 1) / axis->cell_ns + 1;
        range->first_cell = (uint32_t)count;
        range->cell_count = (uint32_t)cells;
        count += cells;
    }
    return count;
}

void axis_cut(const struct heat_axis *model, int64_t cell_ns, size_t most_cells,
              struct heat_axis *axis)
{
    *axis = *model;
    axis->ranges = memory_allocate(model->range_count, sizeof(*axis->ranges));
    for (size_t i = 0; i < model->range_count; i++)
        axis->ranges[i] = model->ranges[i];
    axis->cell_ns = cell_ns;
    /* However long the cells, a range may lie across two. */
    while (place_ranges(axis) > most_cells + 2 * axis->range_count)
        axis->cell_ns = axis_coarser(axis->cell_ns);
    axis->cell_count = (uint32_t)place_ranges(axis);
}

void axis_release(struct heat_axis *axis)
{
    free(axis->ranges);
    axis->ranges = NULL;
}

const struct heat_range *axis_range_at(const struct heat_axis *axis, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = axis->range_count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (axis->ranges[middle].end_ns > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return &axis->ranges[low];
}

const struct heat_range *axis_range_of_cell(const struct heat_axis *axis, uint32_t cell)
{
    size_t low = 0;
    for (size_t high = axis->range_count - 1; low < high;) {
        size_t middle = (low + high + 1) / 2;
        if (axis->ranges[middle].first_cell <= cell)
            low = middle;
        else
            high = middle - 1;
    }
    return &axis->ranges[low];
}

uint32_t axis_cell_at(const struct heat_axis *axis, int64_t time_ns)
{
    const struct heat_range *range = axis_range_at(axis, time_ns);
    time_ns = time_max(range->start_ns, time_min(time_ns, range->end_ns - 1));
    return range->first_cell + (uint32_t)((time_ns - range->grid_ns) / axis->cell_ns);
}

int64_t axis_cell_start(const struct heat_axis *axis, uint32_t cell)
{
    const struct heat_range *range = axis_range_of_cell(axis, cell);
    return range->grid_ns + (cell - range->first_cell) * axis->cell_ns;
}

int64_t axis_covered(const struct heat_axis *axis, int64_t start_ns, int64_t end_ns)
{
    if (axis->range_count == 0)
        return 0;
    int64_t covered = 0;
    const struct heat_range *after = axis->ranges + axis->range_count;
    for (const struct heat_range *range = axis_range_at(axis, start_ns);
         range < after && range->start_ns < end_ns; range++)
        covered += time_overlap(start_ns, end_ns, range->start_ns, range->end_ns);
    return covered;
}
