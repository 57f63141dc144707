/* Which blocked threads a safepoint is holding up. Signal-safe. */
#pragma once

#include "hotspot/code_cache.h"

/*
 * For a JavaThread that is asleep in the kernel. True if the JVM has stopped it on its way through
 * Java code; false if it is in native code, or sleeps, parks or waits for a monitor in any case.
 */
bool pausable_is_held_by_jvm(const struct code_cache *code, uintptr_t java_thread);
