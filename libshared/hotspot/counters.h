/* The JVM's performance counters, which jstat shows. Signal-safe. */
#pragma once

#include "hotspot/jvm.h"

/* False before the JVM has made them, and with -XX:-UsePerfData. */
bool counters_exist(const struct jvm *jvm);

/* The address of a 64-bit counter such as "sun.rt.safepoints", or 0. */
uintptr_t counters_find(const struct jvm *jvm, const char *name);
