/* What a reader of a comparison should know before trusting it. */
#pragma once

#include "analyze/compare/comparison.h"
#include "base/buffer.h"

/* Appends a line for each note. They hold none of the user's text. */
void advice_describe(const struct comparison *comparison, struct buffer *out);
