/* Stacks without their line numbers and compilers' tiers, which change while a program runs. */
#pragma once

#include "analyze/heat/finder/clues.h"

/* A caller has a smaller id, and 0 is the root. */
typedef uint32_t path_id;

struct paths {
    path_id *callers; /* by path id */
    size_t count;
    path_id *of_stack;
    /* By stack id: its path as far as the library function that the program's own code called. */
    path_id *place_of_stack;
};

void paths_find(const struct profile *profile, const struct clues *clues, struct paths *paths);
void paths_release(struct paths *paths);

path_id paths_common_caller(const struct paths *paths, path_id one, path_id other);
