/* Sums the events by cell, and by stack within blocks of cells. */
#pragma once

#include "analyze/heat/heat.h"
#include "analyze/heat/tracks.h"

/* Gives the heat its axis and tracks, and the view its totals. Only `with_stacks` makes entries. */
void cells_build(struct heat_source *source, const struct tracks *tracks, bool with_stacks,
                 struct view *view, struct heat *heat);
void cells_release(struct heat *heat);
