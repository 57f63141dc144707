/* The cost of each function, in a call tree or a part of one. */
#pragma once

#include "analyze/call_tree.h"

struct function_cost {
    frame_id frame; /* for its name */
    double self;
    double total;     /* a stack counts once, however often the function is in it */
    double as_branch; /* the part of `total` in which its caller does much else too */
    uint32_t counted_until;
};

struct function_table {
    const struct view *view;
    struct function_cost *costs;
    size_t count;
    size_t capacity;
    size_t shown_count;      /* see function_table_arrange() */
    const char *usual_order; /* "self", unless the caller changes it */
    uint32_t *numbers;       /* by function_key(): the index in `costs`, plus one */
};

/* Equal for the frames of one function, and below twice the number of the profile's strings. */
size_t function_key(const struct view *view, frame_id frame);

/*
 * The node to blame for the stack that ends at `node`. What a class leaf costs is the own cost of
 * the function that allocated or locked it, and a wait for a lock is that of the function that
 * called the JDK's parking code. Other waits, and holders, go to the innermost of the program's
 * own.
 */
const struct call_node *function_owner(const struct view *view, const struct call_tree *tree,
                                       const struct call_node *node);

void function_table_init(struct function_table *table, const struct view *view);

#define AUTO_FUNCTION_TABLE __attribute__((cleanup(function_table_release))) struct function_table
void function_table_release(struct function_table *table);

/* Replaces the content with the frames below `root` that have `role`. */
void function_table_fill(struct function_table *table, const struct call_tree *tree, uint32_t root,
                         enum frame_role role);

/* Sorts as the view's style asks, and puts last those that it leaves out. */
void function_table_arrange(struct function_table *table);

/* Returns the frame's index in `costs`, or -1. */
ptrdiff_t function_table_find(const struct function_table *table, frame_id frame);
