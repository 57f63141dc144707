/* The cost of each function on either side, with what the statistics need to know of its runs. */
#pragma once

#include "analyze/call_tree.h"
#include "analyze/compare/runs.h"

/* Below a root such as a thread, a function is one apart from itself below the others. */
struct tallied_function {
    frame_id frame;
    uint32_t group; /* the node of that root, or 0 */
    struct measurement own[SIDE_COUNT];
    struct measurement total[SIDE_COUNT]; /* with its callees; a recursive stack counts once */
};

struct tallied_node {
    uint32_t function;
    uint32_t owner;    /* the node whose function has this one's own cost; see function_owner() */
    bool is_outermost; /* of its function's, in its stack */
    double own[SIDE_COUNT]; /* means */
    double total[SIDE_COUNT];
};

struct tally {
    struct call_tree tree;
    struct tallied_node *nodes;
    struct tallied_function *functions; /* the first stands for the whole */
    size_t function_count;
};

/* The view is the merged one. */
void tally_build(const struct runs *runs, const struct view *view, struct tally *tally);
void tally_release(struct tally *tally);

/*
 * By node of any tree of the merged view: whether its total differs beyond noise or, if that is
 * heeded, its own cost does so in the same direction. Free it. web/noise.js does the same.
 */
bool *tally_changed_nodes(const struct runs *runs, const struct call_tree *tree,
                          const struct bar *bar, bool heeds_own_cost);
