/* Walks one stack of native and Java frames. Signal-safe. */
#pragma once

#include "agent/lanes.h"
#include "hotspot/thread.h"

/* Fills the lane's stack, and marks it if it is not whole. `thread` is brought up to date. */
void stack_walk(struct lane *lane, struct jvm_thread *thread, struct registers registers);
