/* Since Linux 6.12, a thread that asks for short turns on a CPU gets them promptly. */
#pragma once

#include "sys/system_call.h"

#define SHORTEST_SLICE_NS 100000

/* The kernel's sched_attr, whose header clashes with libc's. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    uint32_t nice, priority;
    uint64_t slice_ns, deadline_ns, period_ns;
};

/* Seccomp filters often kill for these calls. */
static inline void scheduling_ask_for_short_turns(void)
{
    struct scheduling attributes = {0};
    if (system_call(SYS_sched_getattr, 0, (long)&attributes, sizeof(attributes), 0) != 0)
        return;
    attributes.slice_ns = SHORTEST_SLICE_NS;
    system_call(SYS_sched_setattr, 0, (long)&attributes, 0, 0);
}
