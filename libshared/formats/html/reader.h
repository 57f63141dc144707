/* Reads our own flame graph page: every event, with its threads and its kinds of frame. */
#pragma once

#include "formats/reader.h"

extern const struct reader HTML_READER;
