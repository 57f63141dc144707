/* A seccomp filter can kill a program for a system call that only we make. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* Whether the filter might do worse than fail one of the agent's calls. */
bool sandbox_is_lethal(const struct sock_fprog *filter);
