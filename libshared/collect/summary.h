/* What a recorder tells the user at the end. */
#pragma once

#include "collect/recording.h"

/* Warns of whatever the agents gave up. */
void summary_warn(const struct recording *recording);

/* The closing line, after the profiler's own cost if that was asked for. */
void summary_print(const struct recording *recording, const char *destination);
