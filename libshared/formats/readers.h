/* The formats that we read. */
#pragma once

#include "formats/reader.h"

/* Recognises the input by its content, and reads it. */
struct error *readers_read(const struct read_request *request);
