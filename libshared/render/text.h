/* The views for reading in a terminal. */
#pragma once

#include "analyze/view.h"
#include "base/output.h"

/* The report in one screen; or the tree for a reversed view, or the source after --annotate. */
struct error *text_write(const struct view *view, struct output *output);

struct error *tree_write(const struct view *view, struct output *output);

/* Whole stacks, the heaviest first. */
struct error *traces_write(const struct view *view, struct output *output);

/* The source of the functions that --annotate names, with the cost of each line. */
struct error *annotate_write(const struct view *view, struct output *output);
