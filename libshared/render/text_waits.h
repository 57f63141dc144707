/* The parts of the text report that tell of waiting. Each appends nothing if there is none. */
#pragma once

#include "analyze/view.h"
#include "base/buffer.h"

/* These three begin with an empty line. */
void text_append_locks(struct buffer *out, const struct view *view);
void text_append_blocked_threads(struct buffer *out, const struct view *view);
void text_append_endless_waits(struct buffer *out, const struct view *view);

void text_append_pauses(struct buffer *out, const struct view *view);
