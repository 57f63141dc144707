#include "base/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/memory.h"

static enum verbosity chosen_verbosity = VERBOSITY_NORMAL;
static bool saw_damage;

void message_set_verbosity(enum verbosity verbosity)
{
    chosen_verbosity = verbosity;
}

static void show(enum verbosity needed, const char *label, const char *format, va_list arguments)
{
    if (chosen_verbosity < needed)
        return;
    AUTO_FREE char *message = memory_vformat(format, arguments);
    AUTO_BUFFER line = {0};
    buffer_append_format(&line, "%s: %s", program_invocation_short_name, label);
    escape_for_terminal(&line, text_of(message));
    buffer_append_byte(&line, '\n');
    fwrite(line.data, 1, line.length, stderr);
}

void message_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show(VERBOSITY_QUIET, "", format, arguments);
    va_end(arguments);
}

void message_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show(VERBOSITY_NORMAL, "warning: ", format, arguments);
    va_end(arguments);
}

void message_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show(VERBOSITY_NORMAL, "", format, arguments);
    va_end(arguments);
}

void message_detail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show(VERBOSITY_VERBOSE, "", format, arguments);
    va_end(arguments);
}

void message_damage(const char *format, ...)
{
    saw_damage = true;
    va_list arguments;
    va_start(arguments, format);
    show(VERBOSITY_QUIET, "warning: ", format, arguments);
    va_end(arguments);
}

bool message_saw_damage(void)
{
    return saw_damage;
}
