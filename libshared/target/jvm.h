/* Asks a HotSpot JVM, 8 or later, to do something, by its attach protocol. */
#pragma once

#include "base/buffer.h"
#include "target/target.h"

#define JVM_ARGUMENT_COUNT 3

struct jvm_request {
    const char *command;
    const char *arguments[JVM_ARGUMENT_COUNT];
    bool takes_long; /* so silence is no sign that the JVM hangs */
};

/* `answer` gets the JVM's text. A request that the JVM reports as failed is an error. */
struct error *jvm_execute(const struct target *target, const struct jvm_request *request,
                          struct buffer *answer);
