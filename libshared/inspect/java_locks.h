/* The locks that a thread in HotSpot's dump holds and waits for. */
#pragma once

#include "inspect/locks.h"

/* For the thread that was added last. `owned` has the lines of its ownable synchronizers. */
void java_locks_add(struct locks *locks, const struct seen_thread *thread, struct text owned);

/* Whether it waits for a lock whose holder only a search of the heap can tell. */
bool java_locks_awaits_ownable(const struct seen_thread *thread);
