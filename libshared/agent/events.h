/* Sends events from hooks and callbacks. Each call lies between agent_enter() and agent_exit(). */
#pragma once

#include "agent/lanes.h"
#include "agent/threads.h"
#include "wire/events.h"

#define NO_NAME ((struct wire_string){0})

/* Sends an event that has no stack, and whose thread, if any, the collector need not name. */
bool events_send(struct wire_event event, struct wire_string name);

/*
 * Sends an event of the calling thread, with the stack at `registers`, which come from
 * registers_here() in a frame that is still live. A failure is counted as a drop.
 */
bool events_send_with_stack(struct thread *thread, struct wire_event event, struct wire_string name,
                            struct registers registers);
