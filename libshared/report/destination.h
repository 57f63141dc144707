/* One output of a report, with the writer of its format. */
#pragma once

#include "report/options.h"
#include "report/writers.h"

struct destination {
    const struct writer *writer;
    struct output *output; /* NULL once it is closed */
    void *stream;          /* the state of a stream writer */
};

/* The output in `request` is filled in here. */
struct error *destination_open(struct destination *destination, struct stream_request request,
                               const char *path, const char *format, const char *default_format);

/* Writes the view, or ends the stream, and closes the output. */
struct error *destination_finish(struct destination *destination, const struct view *view);

/* Removes an output that was never finished or flushed. */
void destination_release(struct destination *destination);
