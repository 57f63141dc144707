/* prof-heat's formats. Each takes a view that has a `heat`. */
#pragma once

#include "analyze/view.h"
#include "base/output.h"

struct error *heat_text_write(const struct view *view, struct output *output);
struct error *heat_json_write(const struct view *view, struct output *output);
