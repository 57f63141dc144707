/* Users' text, made safe for each place where it is shown. Invalid UTF-8 becomes U+FFFD. */
#pragma once

#include "base/buffer.h"

/* Control characters become visible, as "\x1b". */
void escape_for_terminal(struct buffer *out, struct text text);

/* A quoted JSON string, which is also safe inside an HTML script element. */
void escape_as_json(struct buffer *out, struct text text);

/* For the content of an XML or HTML element, or of a quoted attribute. */
void escape_for_xml(struct buffer *out, struct text text);

/* For the inside of a quoted Graphviz string. */
void escape_for_dot(struct buffer *out, struct text text);

/* A code span, with its backticks, which may also stand in a table's cell. */
void escape_as_markdown(struct buffer *out, struct text text);

/* For formats that demand valid UTF-8 and nothing more. */
void escape_invalid_utf8(struct buffer *out, struct text text);
