/*
 * Sums amounts by track, block of cells and stack. When there are too many sums, the blocks get
 * longer. When there are too many stacks, the rarest are cut short.
 */
#pragma once

#include "analyze/heat/heat.h"

struct entries;

/* The axis must outlive them. */
struct entries *entries_create(const struct heat_axis *axis);

void entries_add(struct entries *entries, size_t track, stack_id stack, uint32_t cell,
                 double amount);

/* The time lies within one range of the axis. */
void entries_spread(struct entries *entries, size_t track, stack_id stack, struct heat_range time,
                    double per_ns);

/* Gives the tracks their entries and the view its rows, and destroys `entries`. */
void entries_finish(struct entries *entries, struct view *view, struct heat *heat);
