/* A view as one JSON object, for scripts. docs/formats.md lists the fields. */
#pragma once

#include "analyze/view.h"
#include "base/output.h"

struct error *json_write(const struct view *view, struct output *output);

/* For other JSON writers. Each appends `before` and a value. What is not finite becomes null. */
void json_append_number(struct buffer *out, const char *before, double number);
void json_append_string(struct buffer *out, const char *before, struct text text);
void json_append_lines(struct buffer *out, const char *before, struct text lines);

const char *json_unit_name(const struct view_event *event);
