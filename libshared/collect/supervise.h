/* Runs a recording for as long as a launched command does, and passes signals on to it. */
#pragma once

#include <signal.h>

#include "collect/recording.h"

struct supervisor {
    sigset_t inherited_mask;
    int signals; /* a signalfd */
    pid_t command;
    bool has_ended;
    int wait_status;
    int64_t user_ns;
    int64_t kernel_ns;
    int signal_to_pass;
    int64_t pass_at_ns;
    int64_t give_up_at_ns;
};

/* Blocks the signals that it will read. Call this before the command or any thread starts. */
struct error *supervisor_init(struct supervisor *supervisor);

/*
 * Returns with the recording stopped: when the command has ended, the duration is over, the output
 * has failed, or the command has outlived an interrupt.
 */
void supervisor_record(struct supervisor *supervisor, struct recording *recording);

/*
 * Runs `finish` on another thread, and waits for it and for the command. Returns false if it is
 * still stuck well after an interrupt; then exit without touching what it uses.
 */
bool supervisor_conclude(struct supervisor *supervisor, void *(*finish)(void *), void *argument);
