#include "base/escape.h"

#include <unistr.h>

/* Returns true if it wrote the character; otherwise it is copied. */
typedef bool (*character_escape)(struct buffer *out, ucs4_t character);

/* The length of the leading ASCII that no place needs escaped. */
static size_t plain_run(const uint8_t *bytes, size_t length)
{
    static const bool IS_SPECIAL[0x80] = {['"'] = 1, ['\\'] = 1, ['<'] = 1, ['>'] = 1, ['&'] = 1};
    size_t run = 0;
    while (run < length && bytes[run] >= ' ' && bytes[run] < 0x7f && !IS_SPECIAL[bytes[run]])
        run++;
    return run;
}

static void escape_each(struct buffer *out, struct text text, character_escape escape)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    for (size_t at = 0; at < text.length;) {
        size_t run = plain_run(bytes + at, text.length - at);
        buffer_append(out, bytes + at, run);
        at += run;
        if (at == text.length)
            break;
        ucs4_t character;
        at += u8_mbtouc(&character, bytes + at, text.length - at);
        if (!escape || !escape(out, character))
            out->length += u8_uctomb((uint8_t *)buffer_reserve(out, 4), character, 4);
    }
}

static bool show_control(struct buffer *out, ucs4_t character)
{
    if (character >= ' ' && (character < 0x7f || character > 0x9f))
        return false;
    buffer_append_format(out, "\\x%02x", character);
    return true;
}

static bool escape_json_character(struct buffer *out, ucs4_t character)
{
    if (character == '"' || character == '\\')
        buffer_append_format(out, "\\%c", character);
    else if (character < ' ' || character == '<' || (character >= 0x7f && character <= 0x9f))
        buffer_append_format(out, "\\u%04x", character);
    else
        return false;
    return true;
}

static bool escape_xml_character(struct buffer *out, ucs4_t character)
{
    if (character == '<')
        buffer_append_string(out, "&lt;");
    else if (character == '>')
        buffer_append_string(out, "&gt;");
    else if (character == '&')
        buffer_append_string(out, "&amp;");
    else if (character == '"')
        buffer_append_string(out, "&quot;");
    else if (character == 0xfffe || character == 0xffff) /* XML forbids both */
        buffer_append_format(out, "\\u%04x", character);
    else
        return show_control(out, character);
    return true;
}

static bool escape_dot_character(struct buffer *out, ucs4_t character)
{
    if (character == '"' || character == '\\')
        buffer_append_format(out, "\\%c", character);
    else if (character == '&') /* Graphviz expands entities in labels */
        buffer_append_string(out, "&amp;");
    else if (character < ' ' || (character >= 0x7f && character <= 0x9f))
        buffer_append_format(out, "\\\\x%02x", character);
    else
        return false;
    return true;
}

void escape_for_terminal(struct buffer *out, struct text text)
{
    escape_each(out, text, show_control);
}

void escape_as_json(struct buffer *out, struct text text)
{
    buffer_append_byte(out, '"');
    escape_each(out, text, escape_json_character);
    buffer_append_byte(out, '"');
}

void escape_for_xml(struct buffer *out, struct text text)
{
    escape_each(out, text, escape_xml_character);
}

void escape_for_dot(struct buffer *out, struct text text)
{
    escape_each(out, text, escape_dot_character);
}

/* Only a code span keeps a forge from making links of "@name", "#12" and addresses. */
void escape_as_markdown(struct buffer *out, struct text text)
{
    AUTO_BUFFER shown = {0};
    escape_for_terminal(&shown, text);
    size_t fence = 1;
    for (size_t i = 0, run = 0; i < shown.length; i++) {
        run = shown.data[i] == '`' ? run + 1 : 0;
        fence = run >= fence ? run + 1 : fence;
    }
    const char *padding = fence > 1 || shown.length == 0 ? " " : "";
    for (size_t i = 0; i < fence; i++)
        buffer_append_byte(out, '`');
    buffer_append_string(out, padding);
    for (size_t i = 0; i < shown.length; i++) {
        /* Parsers disagree on whether a backslash before an escaped bar ends the cell. */
        if (shown.data[i] == '\\' && i + 1 < shown.length && shown.data[i + 1] == '|')
            buffer_append_string(out, "\\x5c");
        else if (shown.data[i] == '|')
            buffer_append_string(out, "\\|");
        else
            buffer_append_byte(out, shown.data[i]);
    }
    buffer_append_string(out, padding);
    for (size_t i = 0; i < fence; i++)
        buffer_append_byte(out, '`');
}

void escape_invalid_utf8(struct buffer *out, struct text text)
{
    escape_each(out, text, NULL);
}
