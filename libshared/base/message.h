/*
 * One-line messages on standard error, after the tool's name. Control characters are escaped, so
 * users' text is safe to pass.
 */
#pragma once

#include <stdbool.h>

enum verbosity {
    VERBOSITY_QUIET,
    VERBOSITY_NORMAL,
    VERBOSITY_VERBOSE,
};

void message_set_verbosity(enum verbosity verbosity);

/* Shown even with -q. */
void message_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
void message_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
void message_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Shown only with -v. */
void message_detail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A warning that part of an input was lost. It is shown even with -q, and --strict fails on it. */
void message_damage(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool message_saw_damage(void);
