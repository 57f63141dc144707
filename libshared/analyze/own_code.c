#include "analyze/own_code.h"

static const char *const JDK_PACKAGES[] = {"java/", "jdk/", "sun/", "com/sun/", NULL};
static const char *const JDK_LOCKING[] = {"java/util/concurrent/locks/", "jdk/internal/misc/Unsafe",
                                          "sun/misc/Unsafe", NULL};
static const char *const RUNTIME_LIBRARIES[] = {
    "libc.so",   "libc-",        "libpthread", "ld-",        "libstdc++",
    "libc++",    "libjvm.so",    "libjava.so", "libjli.so",  "libnio.so",
    "libnet.so", "libprofagent", "[vdso]",     "linux-vdso", NULL,
};
/* What the languages' headers put into the program itself. */
static const char *const RUNTIME_FUNCTIONS[] = {"std::", "__gthread", "pthread_", NULL};

static bool starts_with_any(struct text name, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(name, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static bool is_own_native_code(const struct profile *profile, const struct function *function)
{
    if (function->language == LANGUAGE_KERNEL || function->language == LANGUAGE_MARKER)
        return false;
    /* The JVM's stubs are native code of no file. */
    if (function->language == LANGUAGE_NATIVE && !function->module)
        return false;
    struct text path = profile_text(profile, profile_module(profile, function->module)->path);
    return !starts_with_any(text_after_last(path, '/'), RUNTIME_LIBRARIES) &&
           !starts_with_any(profile_text(profile, function->name), RUNTIME_FUNCTIONS);
}

frame_id own_code_frame(const struct profile *profile, stack_id stack)
{
    frame_id in_jdk = 0;
    for (stack_id at = stack; at != STACK_NONE; at = profile_stack(profile, at)->caller) {
        frame_id frame = profile_stack(profile, at)->frame;
        const struct function *function =
            profile_function(profile, profile_frame(profile, frame)->function);
        struct text class_name = profile_text(profile, function->class_name);
        if (function->language != LANGUAGE_JAVA) {
            if (!in_jdk && is_own_native_code(profile, function))
                return frame;
        } else if (!starts_with_any(class_name, JDK_PACKAGES)) {
            return frame;
        } else if (!in_jdk && !starts_with_any(class_name, JDK_LOCKING)) {
            in_jdk = frame;
        }
    }
    return in_jdk ? in_jdk : profile_stack(profile, stack)->frame;
}
