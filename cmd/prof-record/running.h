/* -p, -t and -a: processes that are already running. */
#pragma once

#include "collect/recording.h"
#include "target/target.h"

struct running_options {
    struct string_list pids;
    struct string_list tids;
    bool all;
};

/* Zeroed, it is empty. */
struct running {
    struct recording *recording;
    bool covers_all;
    struct chosen *chosen;
    size_t count;
    size_t capacity;
    struct map seen; /* for -a: start times, by pid */
    int64_t next_check_ns;
};

bool running_is_asked(const struct running_options *options);

/* Finds the processes. Call it between recording_open() and recording_start(). */
struct error *running_find(struct running *running, const struct running_options *options,
                           struct recording *recording);

struct error *running_attach(struct running *running);

/* As a watch: false once all the processes have ended. */
bool running_goes_on(void *running);

void running_release(struct running *running);
