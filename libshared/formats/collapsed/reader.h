/* Reads "root;caller;leaf COUNT" lines, and the two-count lines of a comparison. */
#pragma once

#include "formats/reader.h"

extern const struct reader COLLAPSED_READER;
