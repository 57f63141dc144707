/* The hottest functions in each window of --slice, and the windows that are unlike the rest. */
#pragma once

#include "analyze/heat/tracks.h"

#define MOST_SLICES 100000

struct slice_function {
    string_id name;
    double amount; /* its own, without callees */
};

struct slice {
    int64_t start_ns;
    int64_t covered_ns;
    double amount;
    struct slice_function *functions; /* the hottest first */
    size_t function_count;
    bool is_odd;
    /* The function that is furthest from its usual amount, and that amount. */
    struct slice_function oddest;
    double usual_amount;
};

struct slices {
    int64_t length_ns;
    struct slice *items; /* in order; a window that lies in a gap has none */
    size_t count;
};

struct slice_request {
    struct heat_source *source;
    const struct tracks *tracks;
    const struct view *view; /* for its first event and --top */
    int64_t length_ns;
};

/* Release them even on failure. */
struct error *slices_build(const struct slice_request *request, struct slices *slices);
void slices_release(struct slices *slices);
