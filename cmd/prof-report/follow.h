/* --follow: shows the report again and again while the input grows. */
#pragma once

#include "formats/reader.h"
#include "report/report.h"

/* Reads until the input ends, or until SIGINT or SIGTERM. */
struct error *follow_read(const struct read_request *request, struct report *report);
