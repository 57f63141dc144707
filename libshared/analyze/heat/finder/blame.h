/* Picks the few stacks that best describe some witnesses. */
#pragma once

#include "analyze/heat/finder/evidence.h"

struct blame {
    const struct survey *survey;
    struct tally *tallies; /* by function id */
    function_id *touched;
    size_t touched_count;
    uint32_t visit;
};

struct testimony {
    struct witness *items;
    size_t count;
};

void blame_init(struct blame *blame, const struct survey *survey);
void blame_release(struct blame *blame);

/* The places that take most of the time, each named by the program's innermost function. */
void blame_largest(const struct blame *blame, struct testimony testimony,
                   struct stall_stacks *stacks);

/*
 * The functions that are there far more than is usual for a time of this length. Returns how many
 * times its usual share of the running time the first one has, or 0 if none stands out.
 */
double blame_unusual(struct blame *blame, struct testimony testimony, int64_t length_ns,
                     struct stall_stacks *stacks);

bool blame_has_function(const struct profile *profile, stack_id stack, function_id function);
