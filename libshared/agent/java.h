/* Notices a JVM in this process. We watch it from outside its interfaces: no JNI and no JVMTI. */
#pragma once

#include "hotspot/jvm.h"

/*
 * Called with a signal handler or a thread's first function. If that is in libjvm, then a JVM has
 * parsed its options and has yet to compile anything.
 */
void java_notice_code(uintptr_t address);

/* NULL until a JVM that we know has been noticed. Signal-safe. */
const struct jvm *java_jvm(void);
