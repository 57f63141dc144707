/* The socket on which agents ask to join a recording. Nothing here waits. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "wire/handshake.h"

#define LISTENER_MAX_CALLERS 256
#define LISTENER_ADDRESS_PREFIX "@prof-"

struct listener {
    int events; /* an epoll descriptor: readable when listener_next() has work */
    int socket;
    struct wire_invitation invitation;
    /* Connections that have yet to say hello. A newer one takes the oldest's place; -1 is free. */
    int callers[LISTENER_MAX_CALLERS];
    size_t next_caller;
};

struct applicant {
    int socket; /* for the answer; the caller closes it */
    pid_t pid;
    struct wire_hello hello;
};

struct error *listener_open(struct listener *listener);
void listener_close(struct listener *listener);

/* Also takes callers from `socket`, until that is closed. */
bool listener_watch(struct listener *listener, int socket);

/* Gives the next process that has shown the secret and speaks our version, or returns false. */
bool listener_next(struct listener *listener, struct applicant *applicant);
