#include "symbols/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/buffer.h"
#include "base/memory.h"

static const char *const COPY_MARKERS[] = {
    "cold", "part", "isra", "constprop", "lto_priv", "localalias", "llvm", "__uniq", "specialized",
};

static bool is_number(struct text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!isdigit((unsigned char)text.data[i]))
            return false;
    return text.length > 0;
}

static bool is_copy_marker(struct text word)
{
    for (size_t i = 0; i < ARRAY_LENGTH(COPY_MARKERS); i++)
        if (text_equals(word, COPY_MARKERS[i]))
            return true;
    return false;
}

static struct text without_copy_markers(struct text symbol)
{
    for (struct text rest = symbol;;) {
        struct text word = text_after_last(rest, '.');
        if (word.length + 1 >= rest.length)
            return symbol;
        rest.length -= word.length + 1;
        if (is_copy_marker(word))
            symbol = rest;
        else if (!is_number(word))
            return symbol;
    }
}

struct demangling {
    struct buffer *result;
    jmp_buf too_long;
};

/* Back-references let a short symbol grow exponentially, and only a jump stops the demangler. */
static void append_part(const char *part, size_t length, void *context)
{
    struct demangling *demangling = context;
    if (demangling->result->length + length > NAMES_MAX_DEMANGLED)
        longjmp(demangling->too_long, 1);
    buffer_append(demangling->result, part, length);
}

typedef int demangler(const char *, int, demangle_callbackref, void *);

static bool run_demangler(demangler *demangle, int options, const char *symbol,
                          struct buffer *result)
{
    struct demangling demangling = {.result = result};
    result->length = 0;
    if (setjmp(demangling.too_long))
        return false;
    return demangle(symbol, options, append_part, &demangling) && result->length > 0;
}

bool names_describe_symbol(struct profile *profile, struct text symbol, struct function *function)
{
    struct text name = profile->names_as_perf ? symbol : without_copy_markers(symbol);
    struct text signature = text_of("");
    AUTO_BUFFER demangled = {0};
    bool is_demangled = false;
    if ((text_starts_with(name, "_Z") || text_starts_with(name, "_R")) &&
        name.length <= NAMES_MAX_MANGLED) {
        AUTO_FREE char *mangled = memory_format("%.*s", (int)name.length, name.data);
        /* The library's own limit refuses C++ names over 1,024 bytes, which are common. */
        const int cpp_options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
        /* Rust goes first, since its older names are also valid C++. Those end in a hash. */
        bool may_be_rust = text_starts_with(name, "_R") || text_contains(name, "17h");
        bool is_rust = may_be_rust && run_demangler(rust_demangle_callback, 0, mangled, &demangled);
        is_demangled =
            is_rust || run_demangler(cplus_demangle_v3_callback, cpp_options, mangled, &demangled);
        if (is_demangled)
            name = buffer_text(&demangled);
        if (is_demangled && !is_rust)
            signature = names_take_signature(&name);
    }
    function->name = profile_intern_text(profile, name);
    function->signature = profile_intern_text(profile, signature);
    return is_demangled;
}

static struct text without_qualifiers(struct text name)
{
    static const char *const QUALIFIERS[] = {" &&", " &", " restrict", " volatile", " const"};
    for (size_t i = 0; i < ARRAY_LENGTH(QUALIFIERS); i++)
        if (text_ends_with(name, QUALIFIERS[i]))
            name.length -= strlen(QUALIFIERS[i]);
    return name;
}

struct text names_take_signature(struct text *name)
{
    struct text rest = without_qualifiers(*name);
    if (!text_ends_with(rest, ")"))
        return text_of("");
    size_t depth = 0;
    do {
        char character = rest.data[--rest.length];
        depth += (character == ')') - (character == '(');
    } while (depth > 0 && rest.length > 0);

    /* After a blank, as in "Foo::bar (foo.rb)", it is a remark. */
    if (rest.length == 0 || text_ends_with(rest, " ") || text_ends_with(rest, "::") ||
        text_ends_with(rest, "::operator") || text_equals(rest, "operator"))
        return text_of("");
    struct text signature = text_after(*name, rest.length);
    *name = rest;
    return signature;
}

module_id names_module(struct profile *profile, struct text path)
{
    struct module module = {.path = profile_intern_text(profile, path)};
    return profile_intern_module(profile, &module);
}

frame_id names_unnamed_frame(struct profile *profile, module_id module, uint64_t address,
                             enum language language)
{
    struct text path = profile_text(profile, profile_module(profile, module)->path);
    AUTO_BUFFER name = {0};
    buffer_append_text(&name, text_after_last(path, '/'));
    buffer_append_format(&name, "+0x%" PRIx64, address);
    struct function function = {
        .name = profile_intern_text(profile, buffer_text(&name)),
        .module = module,
        .language = language,
        .unnamed_address = address,
    };
    struct frame frame = {
        .function = profile_intern_function(profile, &function),
        .type = language == LANGUAGE_KERNEL ? FRAME_KERNEL : FRAME_NATIVE,
    };
    return profile_intern_frame(profile, &frame);
}

/* "Ljava/lang/Thread;::run", or with "." for "::". */
static bool describe_java_method(struct profile *profile, struct text symbol,
                                 struct function *function)
{
    struct text method = symbol;
    struct text class_name = text_split(&method, ';');
    size_t separator = text_starts_with(method, "::") ? 2 : text_starts_with(method, ".");
    if (!text_starts_with(class_name, "L") || separator == 0 || text_contains(class_name, " "))
        return false;
    method = text_after(method, separator);
    const char *signature = memchr(method.data, '(', method.length) ?: text_end(method);
    function->class_name = profile_intern_text(profile, text_after(class_name, 1));
    function->name = profile_intern_text(profile, text_between(method.data, signature));
    function->signature = profile_intern_text(profile, text_between(signature, text_end(method)));
    function->language = LANGUAGE_JAVA;
    return true;
}

size_t names_describe_jit_symbol(struct profile *profile, struct text symbol, frame_id *frames,
                                 size_t capacity)
{
    size_t count = 0;
    for (struct text rest = symbol; count == 0 || rest.length > 0;) {
        const char *arrow = memmem(rest.data, rest.length, "->", 2);
        struct text method = arrow ? text_between(rest.data, arrow) : rest;
        struct function function = {0};
        if (!describe_java_method(profile, method, &function)) {
            method = count == 0 ? rest : method;
            function.name = profile_intern_text(profile, method);
        }
        struct frame frame = {
            .function = profile_intern_function(profile, &function),
            .type = count == 0 ? FRAME_COMPILED : FRAME_INLINED,
        };
        count += count < capacity;
        frames[count - 1] = profile_intern_frame(profile, &frame);
        rest = text_after(rest, method.length + (method.length < rest.length ? 2 : 0));
    }
    return count;
}
