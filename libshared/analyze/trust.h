/* Reasons to doubt a view, each with its remedy. */
#pragma once

#include "analyze/view.h"
#include "base/buffer.h"

/* Appends a line for each doubt about the view's first event. */
void trust_describe(const struct view *view, struct buffer *out);

/* The 95% margin of error, in percentage points, of a share of so many samples at its worst. */
double trust_margin(double samples);
