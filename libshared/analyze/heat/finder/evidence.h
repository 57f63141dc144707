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

struct evidence {
    struct witness *witnesses; /* ordered by finding */
    size_t count;
    event_type_id *wait_types; /* by finding: an event that shows its threads waiting, or 0 */
};

/* The findings are in order of time. */
void evidence_gather(const struct survey *survey, const struct findings *findings,
                     struct evidence *evidence);
void evidence_release(struct evidence *evidence);
