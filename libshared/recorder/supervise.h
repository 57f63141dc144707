/* Runs a recording to its end, and passes signals on to the command, if there is one. */
#pragma once

#include <signal.h>

#include "collect/recording.h"

struct supervisor {
    sigset_t inherited_mask;
    int signals;   /* a signalfd */
    pid_t command; /* or 0 */
    bool is_command_profiled;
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

/* Reads the signals that have come, and tells whether any asked us to end. */
bool supervisor_was_interrupted(struct supervisor *supervisor);

/* What else a recording must attend to. */
struct watch {
    int descriptor;                 /* to wake for, or -1 */
    bool (*goes_on)(void *context); /* called at every waking; may be NULL */
    void *context;
};

/*
 * Returns with the recording stopped: when the command has ended, the duration is over, the output
 * has failed, the watch says so, or after an interrupt.
 */
void supervisor_record(struct supervisor *supervisor, struct recording *recording,
                       struct watch watch);

/*
 * Runs `finish` on another thread, and waits for it and for the command. Returns false if it is
 * still stuck well after an interrupt; then exit without touching what it uses.
 */
bool supervisor_conclude(struct supervisor *supervisor, void *(*finish)(void *), void *argument);
