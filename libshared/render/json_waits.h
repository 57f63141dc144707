/* The members of the JSON report that tell of waiting. */
#pragma once

#include "analyze/view.h"
#include "base/buffer.h"

/* Each member begins with a comma. */
void json_append_waits(struct buffer *out, const struct view *view);
