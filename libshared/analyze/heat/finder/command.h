/* The prof-report command that shows a stall. */
#pragma once

#include "analyze/heat/finder/verdict.h"

void command_append(const struct survey *survey, const struct verdict *verdict,
                    const struct string_list *inputs, struct buffer *out);
