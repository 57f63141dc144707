/* Perl-compatible regular expressions, over names that may hold any bytes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct pattern;

struct error *pattern_create(const char *expression, struct pattern **pattern);

/* For an expression in our own source. */
struct pattern *pattern_of(const char *expression) __attribute__((returns_nonnull));

/* Accepts NULL. */
void pattern_destroy(struct pattern *pattern);

/* True if it matches anywhere in the text, as with grep. */
bool pattern_matches(struct pattern *pattern, struct text text);

/* Appends the text less every match. */
void pattern_remove(struct pattern *pattern, struct text text, struct buffer *out);
