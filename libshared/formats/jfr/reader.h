/* Reads JFR 1.0 to 2.1, whoever wrote it, by each chunk's own metadata. */
#pragma once

#include "formats/reader.h"

#define JFR_MAX_CHUNK_SIZE UINT32_MAX
#define JFR_MAX_METADATA_SIZE (16 << 20)
#define JFR_MAX_CLASSES 100000
#define JFR_MAX_POOL_ENTRIES 50000000
#define JFR_MAX_STACK_DEPTH 1000000

extern const struct reader JFR_READER;
