/* Makes a view of what has been selected and summed so far. */
#pragma once

#include "analyze/selection.h"
#include "analyze/shaper.h"

/* The caller sets the style. The view lasts until the profile or the shaper is used again. */
void view_build(const struct selection *selection, struct aggregate *aggregate,
                struct shaper *shaper, bool with_every_event, struct view *view);
void view_release(struct view *view);
