/* Writes "root;caller;leaf COUNT" lines, or "STACK BASE NEW" for a view with a comparison. */
#pragma once

#include "analyze/view.h"
#include "base/output.h"

struct error *collapsed_write(const struct view *view, struct output *output);
