/* What the threads were doing during each finding. */
#pragma once

#include "analyze/heat/finder/findings.h"
#include "analyze/heat/finder/survey.h"

enum role {
    ROLE_RUNS,
    ROLE_WAITS,
    ROLE_IS_READY,
    ROLE_WANTS_THE_LOCK,
    ROLE_HOLDS_THE_LOCK,
    ROLE_RAN_BEFORE,
    ROLE_SEEMS_TO_RUN, /* by a wall sample, in a recording that has CPU samples too */
    ROLE_IS_PAUSED,
};

struct witness {
    uint32_t finding;
    uint32_t role;
    thread_id thread;
    stack_id stack;
    uint32_t state;
    float amount_ns;
};

/* An event in which a thread of the finding waited. Its type is 0 if there is none. */
struct longest_wait {
    event_type_id type;
    int64_t start_ns;
    double within_ns;
};

struct evidence {
    struct witness *witnesses; /* ordered by finding */
    size_t count;
    struct longest_wait *longest_waits; /* by finding */
};

/* The findings are in order of time. */
void evidence_gather(const struct survey *survey, const struct findings *findings,
                     struct evidence *evidence);
void evidence_release(struct evidence *evidence);
