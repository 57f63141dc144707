/* Reads the files of Python's cProfile and profile modules. */
#pragma once

#include "formats/reader.h"

#define PSTATS_MAX_SIZE (256 << 20)

extern const struct reader PSTATS_READER;
