#include "analyze/heat/cells.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/heat/entries.h"
#include "base/memory.h"
#include "base/units.h"

/* A day at the finest, for two tracks. */
#define MOST_CELLS_IN_A_TRACK 4400000
#define MOST_CELLS_IN_ALL 8800000

struct builder {
    struct heat_source *source;
    const struct tracks *tracks;
    struct view *view;
    struct heat *heat;
    struct entries *entries; /* or NULL */
    /* By cell: how the amount of the events that fill it differs from that of the cell before. */
    double *steps[MOST_TRACKS];
};

static void spread_in_range(struct builder *builder, size_t track, const struct heat_range *range,
                            int64_t start_ns, int64_t end_ns, double per_ns)
{
    int64_t cell_ns = builder->heat->axis.cell_ns;
    float *amounts = builder->heat->tracks[track].amounts + range->first_cell;
    int64_t start = start_ns - range->grid_ns;
    int64_t end = end_ns - range->grid_ns;
    int64_t first = start / cell_ns;
    int64_t last = (end - 1) / cell_ns;
    amounts[first] += (float)(per_ns * (double)(time_min(end, (first + 1) * cell_ns) - start));
    if (last > first)
        amounts[last] += (float)(per_ns * (double)(end - last * cell_ns));
    if (last > first + 1) {
        double *steps = builder->steps[track] + range->first_cell;
        steps[first + 1] += per_ns * (double)cell_ns;
        steps[last] -= per_ns * (double)cell_ns;
    }
}

/* Returns the part of the event that lies in the ranges. */
static double spread(struct builder *builder, size_t track, const struct event *event,
                     int64_t end_ns, double amount)
{
    const struct heat_axis *axis = &builder->heat->axis;
    const struct heat_range *range = axis_range_at(axis, event->time_ns);
    double length = (double)(end_ns - event->time_ns);
    double part = 0;
    for (; range < axis->ranges + axis->range_count && range->start_ns < end_ns; range++) {
        int64_t start = time_max(event->time_ns, range->start_ns);
        int64_t end = time_min(end_ns, range->end_ns);
        if (end <= start)
            continue;
        part += (double)(end - start) / length;
        spread_in_range(builder, track, range, start, end, amount / length);
        if (builder->entries)
            entries_spread(builder->entries, track, source_shape(builder->source, event),
                           (struct heat_range){start, .end_ns = end}, amount / length);
    }
    return part;
}

static void add_event(void *context, const struct event *event)
{
    struct builder *builder = context;
    struct view *view = builder->view;
    if (!builder->tracks->of_type[event->type])
        return;
    size_t track = builder->tracks->of_type[event->type] - 1U;
    struct view_event *totals = &view->events[track];
    double amount = totals->shows_samples ? event->samples : event->weight;
    int64_t end_ns = source_end(builder->source, event);
    double part = 1;
    if (end_ns > event->time_ns) {
        part = spread(builder, track, event, end_ns, amount);
    } else {
        uint32_t cell = axis_cell_at(&builder->heat->axis, event->time_ns);
        builder->heat->tracks[track].amounts[cell] += (float)amount;
        if (builder->entries)
            entries_add(builder->entries, track, source_shape(builder->source, event), cell,
                        amount);
    }
    totals->samples += totals->shows_samples ? part * event->samples : event->samples;
    totals->weight += part * event->weight;
    totals->amount_before_callers += part * amount;
    if (totals->family == FAMILY_GC_PAUSE) {
        view->pauses.count += event->samples;
        view->pauses.total_ns += event->weight;
        view->pauses.longest_ns = fmax(view->pauses.longest_ns, (double)event->duration_ns);
    }
}

static void add_steps(const double *steps, size_t count, float *amounts)
{
    const double rounding = 1e-9;
    double level = 0;
    double highest = 0;
    for (size_t cell = 0; cell < count; cell++) {
        level += steps[cell];
        highest = fmax(highest, level);
        if (level > highest * rounding)
            amounts[cell] += (float)level;
    }
}

static void cut_axis(const struct heat_source *source, size_t track_count, struct heat *heat)
{
    size_t most_cells = (size_t)time_min(MOST_CELLS_IN_A_TRACK, MOST_CELLS_IN_ALL / track_count);
    axis_cut(&source->axis, FINEST_CELL_NS, most_cells, &heat->axis);
    if (heat->axis.cell_ns > FINEST_CELL_NS)
        buffer_append_format(&heat->coarsening, "Cells last %s, not %s.\n",
                             units_format_duration((double)heat->axis.cell_ns).text,
                             units_format_duration(FINEST_CELL_NS).text);
}

void cells_build(struct heat_source *source, const struct tracks *tracks, bool with_stacks,
                 struct view *view, struct heat *heat)
{
    struct builder builder = {source, tracks, view, .heat = heat};
    cut_axis(source, view->event_count, heat);
    size_t cell_count = heat->axis.cell_count;
    heat->cells_per_block = 1;
    heat->track_count = view->event_count;
    heat->tracks = memory_allocate(heat->track_count, sizeof(*heat->tracks));
    for (size_t i = 0; i < heat->track_count; i++) {
        heat->tracks[i].event = &view->events[i];
        heat->tracks[i].amounts = memory_allocate(cell_count, sizeof(float));
        builder.steps[i] = memory_allocate(cell_count, sizeof(double));
    }
    builder.entries = with_stacks ? entries_create(&heat->axis) : NULL;
    if (cell_count > 0)
        tape_play(source->tape, add_event, &builder);
    for (size_t i = 0; i < heat->track_count; i++) {
        add_steps(builder.steps[i], cell_count, heat->tracks[i].amounts);
        free(builder.steps[i]);
        /* A sample at the edge of the time counts in part. */
        if (view->events[i].family == FAMILY_WALL)
            view->events[i].samples = round(view->events[i].samples);
    }
    if (builder.entries)
        entries_finish(builder.entries, view, heat);
}

void cells_release(struct heat *heat)
{
    for (size_t i = 0; i < heat->track_count; i++) {
        free(heat->tracks[i].amounts);
        free(heat->tracks[i].entries);
    }
    free(heat->tracks);
    axis_release(&heat->axis);
}
