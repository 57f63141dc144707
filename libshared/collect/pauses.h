/* Turns what the agent says of a JVM's pauses into the JDK's own events. */
#pragma once

#include "collect/agent_event.h"
#include "target/process.h"

/* Ignores the other kinds of event. */
struct error *pauses_take(const struct process *process, struct decoding *decoding,
                          const struct agent_event *event);
