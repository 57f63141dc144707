/* The agent's option string, which is async-profiler's, put as our own arguments. */
#pragma once

#include <sys/types.h>

#include "cli/options.h"

/* Adds to `arguments`, whose strings last to the exit. `starts` says whether it asks to record. */
struct error *agent_options_translate(const char *string, pid_t pid, struct string_list *arguments,
                                      bool *starts);
