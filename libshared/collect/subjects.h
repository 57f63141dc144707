/* Which events a recording has, and at what intervals. */
#pragma once

#include "collect/options.h"

struct error *subjects_resolve(const struct record_options *options,
                               struct wire_settings *settings);

/* The names of the wire_subjects other than CPU, with commas. The caller frees it. */
char *subjects_list(unsigned subjects);
