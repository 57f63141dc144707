/* Reads the text that `perf script` prints, with any set of fields. */
#pragma once

#include "formats/reader.h"

#define PERF_SCRIPT_MAX_DEPTH 1000000

extern const struct reader PERF_SCRIPT_READER;
