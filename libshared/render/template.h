/*
 * Writes a file of render/web/, filling in what stands between double braces:
 *
 *   {{file NAME}}     another asset, as it is
 *   {{modules NAME}}  an import map that holds that module and all that it imports from "prof/"
 *   {{FIELD}}         whatever the caller writes for it
 */
#pragma once

#include "base/output.h"

struct template_field {
    const char *name; /* NULL ends a table */
    void (*write)(const void *subject, struct output *output);
};

void template_write(const char *name, const struct template_field *fields, const void *subject,
                    struct output *output);

/* Writes users' text, escaped for an element's content or a quoted attribute. */
void template_write_text(struct text text, struct output *output);
