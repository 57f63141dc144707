/* The agent's tie to a recording. */
#pragma once

#include <stdbool.h>

#include "wire/shared.h"

/* Exported, so that it stands in front of libc's function of the same name. */
#define INTERPOSED __attribute__((visibility("default")))

struct agent {
    int pid;                    /* 0 before the start, and after retiring */
    struct wire_header *shared; /* NULL when this process is not being recorded */
    struct wire_settings settings;
    _Atomic bool has_stopped;
};

extern struct agent agent;

/* Starts the agent once. Other libraries' constructors can reach a hook before ours has run. */
void agent_ensure_started(void);

/* False in the child of a vfork or a raw clone, which has a copy of our state but no recording. */
bool agent_is_in_own_process(void);

bool agent_is_recording(void);

void agent_note(enum wire_note note);

/* Stops every clock now, and makes no further system call, in this process or its descendants. */
void agent_retire(enum wire_note reason);
