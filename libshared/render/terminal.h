/* What the plain-text views share. */
#pragma once

#include "analyze/view.h"
#include "base/buffer.h"
#include "base/units.h"

/* The frame's name, safe for a terminal, with the kernel's suffix. */
void terminal_append_frame(struct buffer *out, const struct view *view, frame_id frame);

/* "1,234", "1.5 MiB" or "20 ms". */
struct short_text terminal_amount(const struct view_event *event, double amount);

/* The heading of a column of amounts. */
const char *terminal_amount_heading(const struct view_event *event);

/* One line, such as "cpu: 1,234 samples in 4 s, 3 threads". */
void terminal_append_summary(struct buffer *out, const struct view *view,
                             const struct view_event *event);

/* The title if there is one, and the summary of the first event. */
void terminal_append_heading(struct buffer *out, const struct view *view);
