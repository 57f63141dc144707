/* The findings of a view that has a comparison. docs/diff.md shows each form. */
#pragma once

#include "analyze/view.h"
#include "base/output.h"

struct error *diff_text_write(const struct view *view, struct output *output);
struct error *diff_markdown_write(const struct view *view, struct output *output);
struct error *diff_json_write(const struct view *view, struct output *output);
