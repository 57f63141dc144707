/* Reaches a JVM's attach socket, which the JVM opens only when it is first asked to. */
#pragma once

#include "target/target.h"

/* The socket is non-blocking. */
struct error *jvm_socket_connect(const struct target *target, int *socket);

/* The error for a JVM that has let us wait for `seconds`. */
struct error *jvm_socket_explain_silence(const struct target *target, int seconds);
