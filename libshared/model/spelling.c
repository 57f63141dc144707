#include "model/spelling.h"

#include <ctype.h>

#include "base/memory.h"

static const char *const SUFFIXES[] = {
    [FRAME_INTERPRETED] = "_[0]", [FRAME_C1] = "_[1]",     [FRAME_COMPILED] = "_[j]",
    [FRAME_INLINED] = "_[i]",     [FRAME_KERNEL] = "_[k]",
};

const char *spelling_suffix(enum frame_type type)
{
    return type < ARRAY_LENGTH(SUFFIXES) && SUFFIXES[type] ? SUFFIXES[type] : "";
}

static enum frame_type take_suffix(struct text *name)
{
    for (size_t type = 0; type < ARRAY_LENGTH(SUFFIXES); type++) {
        const char *suffix = SUFFIXES[type];
        if (suffix && name->length > strlen(suffix) && text_ends_with(*name, suffix)) {
            name->length -= strlen(suffix);
            return type;
        }
    }
    return FRAME_UNKNOWN;
}

/* Returns the dot before the method in "java/lang/Thread.run" or "Main.main", or NULL. */
static const char *find_java_method(struct text name, bool is_known_java)
{
    struct text qualified = text_split(&name, '(');
    const char *dot = memrchr(qualified.data, '.', qualified.length);
    if (!dot || dot == qualified.data || dot + 1 == text_end(qualified))
        return NULL;
    struct text class_name = text_between(qualified.data, dot);
    for (size_t i = 0; i < class_name.length; i++) {
        if (strchr(" :<[`*", class_name.data[i]))
            return NULL;
    }
    if (is_known_java)
        return dot;
    /* Paths, Go's packages and GCC's "Name.part.0" look much the same. */
    struct text method = text_between(dot + 1, text_end(qualified));
    if (class_name.data[0] == '/' || isdigit((unsigned char)method.data[0]) ||
        text_equals(method, "cold") || text_equals(method, "so") || text_contains(method, "+"))
        return NULL;
    struct text outer = text_split(&class_name, '$');
    struct text simple = text_after_last(text_after_last(outer, '/'), '.');
    return simple.length > 0 && isupper((unsigned char)simple.data[0]) ? dot : NULL;
}

frame_id spelling_parse_frame(struct profile *profile, struct text spelling)
{
    struct text name = spelling;
    struct frame frame = {.type = take_suffix(&name)};
    struct function function = {0};
    bool is_known_java =
        frame.type == FRAME_INTERPRETED || frame.type == FRAME_C1 || frame.type == FRAME_COMPILED;
    const char *dot = find_java_method(name, is_known_java);

    if (frame.type == FRAME_KERNEL) {
        function.language = LANGUAGE_KERNEL;
    } else if (text_starts_with(name, "[") && text_ends_with(name, "]")) {
        function.language = LANGUAGE_MARKER;
    } else if (dot) {
        function.language = LANGUAGE_JAVA;
        function.class_name = profile_intern_text(profile, text_between(name.data, dot));
        name = text_between(dot + 1, text_end(name));
    } else if (text_contains(name, "::")) {
        function.language = LANGUAGE_NATIVE;
        frame.type = frame.type == FRAME_UNKNOWN ? FRAME_CPP : frame.type;
    }
    function.name = profile_intern_text(profile, name);
    frame.function = profile_intern_function(profile, &function);
    return profile_intern_frame(profile, &frame);
}
