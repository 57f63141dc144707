/* The JFR writer, in the form that the table of writers takes. */
#pragma once

#include "report/writers.h"

extern const struct stream_writer JFR_STREAM;
