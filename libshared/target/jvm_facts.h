/*
 * What can be known of a JVM without asking it: from the counters that it publishes in a file, and
 * from its command line, since the counters may be turned off.
 */
#pragma once

#include "target/target.h"

/* The main class, jar or source file, to be freed; or NULL. */
char *jvm_main_name(const struct target *target);

struct jvm_facts {
    bool forbids_attach;
    bool reduces_signals; /* -Xrs */
    bool is_starting;     /* false if that is not known */
    int release;          /* such as 8 or 21, or 0 if it is not known */
};

struct jvm_facts jvm_read_facts(const struct target *target);
