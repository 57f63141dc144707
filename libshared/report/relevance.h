/* Tells the user of options that none of the chosen formats has a use for. */
#pragma once

#include "report/destination.h"

/* Warns, or refuses where the result would pass for what was asked. */
struct error *relevance_check(const struct report_options *options,
                              const struct destination *destinations, size_t count);
