/* Writes each event as `perf script` prints a sample, for the tools that read that text. */
#pragma once

#include "report/writers.h"

extern const struct stream_writer PERF_SCRIPT_STREAM;
