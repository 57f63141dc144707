/* Gets the agent into a running process, and gives it a way back to us. */
#pragma once

#include <sys/un.h>

#include "target/root.h"
#include "target/target.h"

/*
 * Loads the library at `agent_path`, or a copy where the target can see it, and calls it with
 * `options`. A JVM calls Agent_OnAttach through its attach protocol. Any other process calls
 * `int prof_agent_attach(const char *options)` under ptrace. Both return at once, with `result`.
 * A process never gets a second copy of the agent: one that is loaded is called again.
 */
struct error *inject_agent(const struct target *target, const char *agent_path, const char *options,
                           int *result);

struct meeting_place {
    int socket; /* SOCK_SEQPACKET, listening, non-blocking */
    /* As the target names it, with no space in it: "@name" if it is abstract, or else a path. */
    char address[sizeof(((struct sockaddr_un *)0)->sun_path)];
    /* For removing its file, even after the target has ended. */
    struct root root;
    struct guest_file file;
};

/* `name` is random letters. */
struct error *inject_listen(const struct target *target, const char *name,
                            struct meeting_place *place);

/* Closes the socket, and removes its file if it has one. */
void inject_stop_listening(const struct target *target, struct meeting_place *place);
