/* prof-heat's page: one file of at most 15 MB that needs no network. */
#pragma once

#include "analyze/view.h"
#include "base/output.h"

/* The view has a `heat`, with entries. */
struct error *heat_page_write(const struct view *view, struct output *output);
