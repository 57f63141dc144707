/* Reads who held the lock that an event waited for. */
#pragma once

#include "formats/jfr/read_pools.h"

/* From our own list, or else from the JDK's previous owner. Returns 0 if none is known. */
holding_id jfr_holders(struct jfr_pools *pools, const struct jfr_object *event);
