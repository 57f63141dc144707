/* Turns a chunk's stack traces into the model's stacks. */
#pragma once

#include "formats/jfr/read_pools.h"

/*
 * Decodes the stacks that the pools have indexed since the last call. They are most of a chunk, so
 * they are read in file order, once, and not on first use. Fails past JFR_MAX_STACK_DEPTH.
 */
struct error *jfr_read_stacks(struct jfr_pools *pools);

/* Returns STACK_NONE for a key that the chunk never defines, as the JDK writes at shutdown. */
stack_id jfr_stack(struct jfr_pools *pools, const struct jfr_object *event);

/* A hint that jfr_stack() is coming. */
void jfr_prefetch_stack(const struct jfr_pools *pools, const struct jfr_object *event);
