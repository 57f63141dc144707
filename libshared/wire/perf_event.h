/* The perf event behind the `cpu` clock. The agent opens it, and the collector tries it first. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "sys/system_call.h"

/* Marks the signals of our own perf events and timers. */
#define WIRE_SIGNAL_TAG 0x70726f66

static inline struct perf_event_attr wire_perf_attributes(uint64_t period_ns, bool includes_kernel)
{
    /*
     * With `sigtrap` the kernel signals on the way back to user space, so no system call is cut
     * short. A descriptor's asynchronous signal would arrive in the middle of one.
     */
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .sample_type = includes_kernel ? PERF_SAMPLE_CALLCHAIN : 0,
        .disabled = 1,
        .exclude_kernel = !includes_kernel,
        .exclude_hv = 1,
        .exclude_callchain_user = 1,
        .remove_on_exec = 1,
        .sigtrap = 1,
        .sig_data = WIRE_SIGNAL_TAG,
    };
}

/* `tid` is 0 for the calling thread. Returns the descriptor or a negated errno. */
static inline int wire_open_perf_attributes(const struct perf_event_attr *attributes, int tid)
{
    return (int)system_call6(SYS_perf_event_open, (long)attributes, tid, -1, -1,
                             PERF_FLAG_FD_CLOEXEC, 0);
}

/* Opens a disabled event on the calling thread. */
static inline int wire_open_perf_event(uint64_t period_ns, bool includes_kernel)
{
    struct perf_event_attr attributes = wire_perf_attributes(period_ns, includes_kernel);
    return wire_open_perf_attributes(&attributes, 0);
}
