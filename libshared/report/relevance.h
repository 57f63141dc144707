/* Tells the user of options that none of the chosen formats has a use for. */
#pragma once

#include "report/destination.h"

struct option_use {
    bool is_given;
    const char *option;
    const char *formats; /* that have a use for it, separated by spaces */
};

void relevance_warn(const struct option_use *uses, size_t count,
                    const struct destinations *destinations);

/* For a report. Warns, or refuses where the result would pass for what was asked. */
struct error *relevance_check(const struct report_options *options,
                              const struct destinations *destinations);
