/* The formats that we write. */
#pragma once

#include "analyze/names.h"
#include "analyze/view.h"
#include "base/output.h"
#include "model/event.h"

struct stream_request {
    struct profile *profile;
    struct names *names;
    struct output *output;
};

/* For formats that keep every event, and so get them one by one instead of a view. */
struct stream_writer {
    void *(*create)(const struct stream_request *request);
    struct event_sink *(*sink)(void *state);
    struct error *(*flush)(void *state);
    struct error *(*finish)(void *state);
    void (*destroy)(void *state);
};

struct writer {
    const char *name;
    const char *extensions; /* separated by spaces */
    /* The caller closes the output, and hears then of a write that failed. */
    struct error *(*write)(const struct view *view, struct output *output);
    const struct stream_writer *stream; /* instead of `write` */
    bool is_binary;
    bool keeps_gauges;      /* in its stream */
    bool shows_every_event; /* and not only the view's first */
    bool shows_holders_too; /* without being asked */
    bool tells_of_waits;    /* it needs the view's `waits` and `calls` */
    bool needs_only_names;  /* of a frame's place, it shows no more than the frame's name does */
};

/* A table of writers ends with one that has no name. */
extern const struct writer REPORT_WRITERS[];

/* Both return NULL if there is none. */
const struct writer *writer_named(const struct writer *writers, const char *name);
const struct writer *writer_for_path(const struct writer *writers, const char *path);

/* Fills and returns a static list of the names, separated by spaces. */
const char *writer_names(const struct writer *writers);
