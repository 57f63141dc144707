/* Reads what `perf record` writes, to a file or to a pipe. */
#pragma once

#include "formats/reader.h"

extern const struct reader PERF_DATA_READER;
