/* Loads the agent into a process that offers no way in, by borrowing a thread with ptrace. */
#pragma once

#include "target/target.h"

/* Refuses a process that cannot load the agent, or that trying might harm. */
struct error *native_check(const struct target *target);

/* `path` is as the process is to give it to dlopen(). */
struct error *native_load(const struct target *target, const char *path, const char *options,
                          int *result);
