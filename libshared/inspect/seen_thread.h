/* One thread of a dump. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

/* All of it is raw text. */
struct seen_thread {
    struct text name;
    pid_t tid;
    struct text state;
    struct text stack; /* lines, innermost first */
    /* The same with details, such as which lock, that are shown if the whole group shares them. */
    struct text detailed_stack;
};
