/* The words and figures that the forms of a comparison share. */
#pragma once

#include "analyze/compare/comparison.h"
#include "base/buffer.h"
#include "base/units.h"

/* Makes a user's text safe for the place where it is shown. */
typedef void (*escape_function)(struct buffer *out, struct text text);

/* "1.5 s", or "12.0%" where shares are compared. */
struct short_text diff_amount(const struct view *view, double amount);

/* "+12.5%", "new" or "gone". */
struct short_text diff_change(const struct change *change);

/* "+8.1% to +17.0%". */
struct short_text diff_interval(const struct change *change);

/* The function as collapsed text spells it, after its thread or other root if there is one. */
void diff_append_name(struct buffer *out, const struct view *view, const struct change *change,
                      escape_function escape);

/* What a reader must know besides the name, such as " (with callees)"; or "". */
const char *diff_remark(const struct change *change);

/* The nearest callers where most of the change is: "caller < its caller". May append nothing. */
void diff_append_callers(struct buffer *out, const struct view *view, const struct change *change,
                         escape_function escape);

/* These append one sentence, or nothing, and no line ending. */
void diff_append_subject(struct buffer *out, const struct view *view, escape_function escape);
void diff_append_total(struct buffer *out, const struct view *view);
void diff_append_focus(struct buffer *out, const struct view *view, escape_function escape);
void diff_append_rest(struct buffer *out, const struct view *view);
void diff_append_verdict(struct buffer *out, const struct view *view, escape_function escape);

/* How many of the changes a table for people shows. */
size_t diff_row_count(const struct view *view);
