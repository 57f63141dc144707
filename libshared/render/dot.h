/* A call graph of the heaviest functions, for Graphviz. */
#pragma once

#include "analyze/view.h"
#include "base/output.h"

struct error *dot_write(const struct view *view, struct output *output);
