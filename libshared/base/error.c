#include "base/error.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct error {
    char *message;
    int number;
};

static struct error *error_compose(int number, const char *cause, const char *format,
                                   va_list arguments)
{
    struct error *error = memory_allocate(1, sizeof(*error));
    error->number = number;
    error->message = memory_vformat(format, arguments);
    if (cause) {
        char *context = error->message;
        error->message = memory_format("%s: %s", context, cause);
        free(context);
    }
    return error;
}

struct error *error_create(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = error_compose(0, NULL, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_from_errno(int number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = error_compose(number, strerror(number), format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
    if (!cause)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    struct error *error = error_compose(cause->number, cause->message, format, arguments);
    va_end(arguments);
    error_destroy(cause);
    return error;
}

struct error *error_first(struct error *earlier, struct error *later)
{
    if (!earlier)
        return later;
    error_destroy(later);
    return earlier;
}

const char *error_message(const struct error *error)
{
    return error->message;
}

int error_number(const struct error *error)
{
    return error->number;
}

void error_destroy(struct error *error)
{
    if (!error)
        return;
    free(error->message);
    free(error);
}
