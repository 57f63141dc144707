/* pprof files have no magic number. */
#pragma once

#include "base/text.h"

/* True if the bytes can only be the start of a pprof profile. */
bool pprof_is_profile(struct text head);

/* Names the format if it is one of those that pprof also reads and we do not, or returns NULL. */
const char *pprof_legacy_format(struct text head);
