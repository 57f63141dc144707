/* Reads pprof profiles. Each sample type becomes an event type, under its own name. */
#pragma once

#include "formats/reader.h"

/* Protocol Buffers' own limit. */
#define PPROF_MAX_SIZE INT32_MAX
#define PPROF_MAX_SAMPLE_TYPES 256
#define PPROF_MAX_STACK_DEPTH 1000000

extern const struct reader PPROF_READER;
