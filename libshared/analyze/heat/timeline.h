/* Each thread's state over time, from whichever events tell of it. */
#pragma once

#include "analyze/heat/heat.h"
#include "analyze/heat/source.h"

void timeline_build(struct heat_source *source, struct heat *heat);
void timeline_release(struct heat_timeline *timeline);

/* "running", "blocked". */
const char *timeline_state_name(enum thread_state state);
