/* Decides from its witnesses whether a finding is a stall, whom it hit, and why. */
#pragma once

#include "analyze/heat/finder/blame.h"

struct verdict {
    struct finding finding;
    thread_id threads[STALL_MOST_THREADS];
    size_t thread_count;
    struct stall_stacks victims;
    struct stall_stacks culprits;
    bool knows_the_holder;        /* the culprits held the lock, and were not only unusual */
    bool victims_are_from_before; /* nothing saw them during the stall */
    event_type_id wait_type;
};

/* Returns false if it is harmless, such as a warm-up or a lack of work. */
bool verdict_reach(struct blame *blame, const struct finding *finding, struct testimony witnesses,
                   struct verdict *verdict);

/* The cause, as one sentence. */
void verdict_describe(const struct survey *survey, const struct verdict *verdict,
                      struct buffer *out);
