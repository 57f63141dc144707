/* What each format that we read provides. */
#pragma once

#include "base/input.h"
#include "model/event.h"

/* How much of an input `recognises` sees, unless the input is shorter or is a pipe that paused. */
#define READER_HEAD_SIZE 65536

struct read_request {
    struct input *input;
    struct profile *profile;
    bool wants_perf_names; /* for perf.data */
    struct event_sink *sink;
    const char *symbol_path; /* --symbols: where to look for binaries first, or NULL */
    bool follow;    /* --follow: at the end of a growing recording, use input_wait_for_growth() */
    bool shows_ids; /* as the keys of a JFR output, so their order must not depend on timing */
    bool reads_time_roots; /* a root such as "[t=12.340]" is the event's time, and not a frame */
    bool may_drop_lines;   /* and bytecode indices: no output shows them, and stacks are fewer */
};

struct reader {
    const char *name;
    bool (*recognises)(struct text head);
    /*
     * Sends every event to the sink. Damage that leaves something whole goes to message_damage();
     * an error means that the input is unusable, is past a limit, or that the sink failed.
     */
    struct error *(*read)(const struct read_request *request);
};
