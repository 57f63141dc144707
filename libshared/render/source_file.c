#include "render/source_file.h"

#include <sys/stat.h>

#include "base/memory.h"

char *source_file_path(const struct profile *profile, const struct function *function)
{
    struct text file = profile_text(profile, function->source_file);
    if (function->language != LANGUAGE_JAVA || text_contains(file, "/"))
        return memory_format("%s", file.data);

    struct text class_name = profile_text(profile, function->class_name);
    struct text outer = text_split(&class_name, '$');
    AUTO_FREE char *stem = memory_format("%.*s", (int)outer.length, outer.data);
    for (char *dot = strchr(stem, '.'); dot; dot = strchr(dot, '.'))
        *dot = '/';
    if (file.length == 0)
        return memory_format("%s.java", stem);
    int package_length = (int)(text_after_last(text_of(stem), '/').data - stem);
    return memory_format("%.*s%s", package_length, stem, file.data);
}

/* A profile may name anything, and a pipe or a device would never end. */
static struct input *open_regular(const char *path)
{
    struct stat status;
    struct input *input = NULL;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        error_destroy(input_open(path, &input));
    return input;
}

static struct input *open_below(const char *folder, const char *path)
{
    static const char *const ROOTS[] = {"", "src/", "src/main/java/", "src/test/java/"};
    for (struct text rest = text_of(path); rest.length > 0; text_split(&rest, '/')) {
        for (size_t i = 0; i < ARRAY_LENGTH(ROOTS) && rest.data[0] != '/'; i++) {
            AUTO_FREE char *candidate = memory_format("%s/%s%s", folder, ROOTS[i], rest.data);
            struct input *input = open_regular(candidate);
            if (input)
                return input;
        }
    }
    return NULL;
}

struct input *source_file_open(const char *path, const struct string_list *folders)
{
    struct input *input = NULL;
    for (size_t i = 0; i < folders->count && !input; i++)
        input = open_below(folders->items[i], path);
    if (!input && path[0] == '/')
        input = open_regular(path);
    return input ? input : open_below(".", path);
}
