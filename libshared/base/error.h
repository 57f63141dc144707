/* Errors as values. A function that can fail returns `struct error *`, and NULL means success. */
#pragma once

struct error;

/* The message is one line: the cause, the file and position, and the remedy if there is one. */
struct error *error_create(const char *format, ...)
    __attribute__((format(printf, 1, 2), returns_nonnull));

/* Appends ": " and the system's text for `number`. */
struct error *error_from_errno(int number, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));

/* Consumes `cause` and puts the context and ": " before its message. NULL stays NULL. */
struct error *error_wrap(struct error *cause, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Keeps the earlier of two results and destroys the later, for clean-up that can fail too. */
struct error *error_first(struct error *earlier, struct error *later);

const char *error_message(const struct error *error);

/* The errno value behind the error, or 0. */
int error_number(const struct error *error);

void error_destroy(struct error *error);
