/* Prints a tool's option tables to standard output, for people and for other programs. */
#pragma once

#include "cli/options.h"

void describe_help(const struct tool_spec *tool, bool every_option);

/* `consumer` is "bash", "zsh", "fish" or "scdoc". */
void describe_options(const struct tool_spec *tool, const char *consumer);
