/*
 * Waiting for another process, by polls that start fine and grow coarse. Meanwhile the signals that
 * would end us are held back, so that we first undo what we have done to that process.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct patience {
    int64_t started_ns;
    int64_t limit_ns;
    sigset_t mask; /* the thread's own */
};

#define AUTO_PATIENCE __attribute__((cleanup(patience_end))) struct patience

/* A limit of 0 is none. */
struct patience patience_begin(int64_t limit_ns);
void patience_end(struct patience *patience);

/* Sleeps a little, or until `descriptor` is readable unless that is -1. False once time is up. */
bool patience_pause(const struct patience *patience, int descriptor);

/* Whether the user wants us to end. That, too, makes patience_pause() return false. */
bool patience_is_interrupted(void);
