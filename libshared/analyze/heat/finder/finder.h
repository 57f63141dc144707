/* Finds the stalls of a recording, with whichever events it has. */
#pragma once

#include "analyze/heat/source.h"
#include "analyze/heat/stalls.h"

/* `inputs` are the paths for the suggested commands. Call it before any stack is shaped. */
void stalls_find(struct heat_source *source, const struct string_list *inputs,
                 struct stalls *stalls);
void stalls_release(struct stalls *stalls);
