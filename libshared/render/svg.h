/* The flame graph as an SVG image. In a browser, its script adds zoom and search. */
#pragma once

#include "analyze/view.h"
#include "base/output.h"

struct error *svg_write(const struct view *view, struct output *output);
