/* The flame graph page: one file that needs no network. */
#pragma once

#include "analyze/view.h"
#include "base/output.h"

struct error *html_write(const struct view *view, struct output *output);
