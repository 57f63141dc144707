#include "symbols/dwarf_names.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "symbols/names.h"

#define MAX_REFERENCES 8
#define MAX_SCOPES 32

void dwarf_names_release(struct dwarf_names *names)
{
    map_release(&names->numbers);
    free(names->functions);
}

string_id dwarf_names_path(struct dwarf_names *names, Dwarf_Die *unit, const char *path)
{
    if (!path)
        return 0;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (path[0] == '/' || !folder || folder[0] != '/')
        return profile_intern_string(names->profile, path);
    while (text_starts_with(text_of(path), "./"))
        path += 2;
    AUTO_FREE char *whole = memory_format("%s/%s", folder, path);
    return profile_intern_string(names->profile, whole);
}

/* dwarf_decl_file() will not do: it takes file 0, which clang uses in DWARF 5, to mean none. */
string_id dwarf_names_file(struct dwarf_names *names, Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(attribute, &number) != 0 ||
        !dwarf_cu_die(attribute->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return 0;
    return dwarf_names_path(names, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

static bool follow(Dwarf_Die *entry, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(entry, attribute_name, &attribute), &target))
        return false;
    *entry = target;
    return true;
}

/* Replaces `scope` with its child that is, or holds, `descendant`. */
static bool descend_towards(Dwarf_Die *scope, const Dwarf_Die *descendant)
{
    Dwarf_Die next;
    if (dwarf_child(scope, &next) != 0 || next.addr > descendant->addr)
        return false;
    do
        *scope = next;
    while (dwarf_siblingof(scope, &next) == 0 && next.addr <= descendant->addr);
    return true;
}

static const char *scope_name(Dwarf_Die *scope)
{
    switch (dwarf_tag(scope)) {
    case DW_TAG_namespace:
        return dwarf_diename(scope) ?: "(anonymous namespace)";
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return dwarf_diename(scope) ?: "{unnamed type}";
    case DW_TAG_subprogram:
        return dwarf_diename(scope);
    default:
        return NULL;
    }
}

/* GCC gives no mangled name to a function that is private to its file, such as a lambda. */
static void append_scopes(struct buffer *name, Dwarf_Die declaration)
{
    for (unsigned count = 0; count < MAX_REFERENCES; count++)
        if (!follow(&declaration, DW_AT_abstract_origin) &&
            !follow(&declaration, DW_AT_specification))
            break;
    Dwarf_Die scope;
    if (!dwarf_diecu(&declaration, &scope, NULL, NULL))
        return;
    for (unsigned depth = 0; depth < MAX_SCOPES; depth++) {
        if (!descend_towards(&scope, &declaration) || scope.addr == declaration.addr)
            break;
        const char *part = scope_name(&scope);
        if (part)
            buffer_append_format(name, "%s::", part);
    }
}

static bool has_scoped_names(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == DW_LANG_Rust;
}

static struct source_frame describe(struct dwarf_names *names, Dwarf_Die *entry, bool is_scoped)
{
    struct source_frame frame = {0};
    Dwarf_Attribute attribute;
    frame.function.source_file =
        dwarf_names_file(names, dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute));

    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute)
                             ?: dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &attribute));
    frame.is_cpp =
        symbol && names_describe_symbol(names->profile, text_of(symbol), &frame.function);
    const char *plain_name = dwarf_diename(entry);
    if (frame.is_cpp || !plain_name)
        return frame;

    AUTO_BUFFER name = {0};
    if (is_scoped)
        append_scopes(&name, *entry);
    buffer_append_string(&name, plain_name);
    frame.function.name = profile_intern_text(names->profile, buffer_text(&name));
    return frame;
}

struct source_frame dwarf_names_function(struct dwarf_names *names, Dwarf_Die *entry)
{
    Dwarf_Die definition = *entry;
    if (dwarf_tag(entry) == DW_TAG_inlined_subroutine)
        follow(&definition, DW_AT_abstract_origin);
    uint64_t *number = map_insert(&names->numbers, (uintptr_t)definition.addr);
    if (*number == 0) {
        *number = ++names->count;
        names->functions = memory_reserve(names->functions, &names->capacity, names->count,
                                          sizeof(*names->functions));
        names->functions[*number - 1] = describe(names, &definition, has_scoped_names(entry));
    }
    return names->functions[*number - 1];
}
