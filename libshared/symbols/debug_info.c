/*
 * Only the units that hold a sampled address are read. A unit's functions are indexed at its first
 * lookup, and the inlined calls of one function are searched afresh for each address.
 */
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <errno.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/memory.h"
#include "symbols/dwarf_image.h"
#include "symbols/dwarf_names.h"
#include "symbols/dwarf_units.h"
#include "symbols/range_table.h"
#include "symbols/shortage.h"

#define MAX_NESTING 256

struct debug_info {
    struct dwarf_image image;
    struct dwarf_image supplement;
    struct dwarf_names names;
    struct dwarf_units units;
    struct map unit_numbers; /* from a Dwarf_CU to 1 + its place in `functions` */
    struct range_table *functions;
    size_t unit_count;
    size_t unit_capacity;
};

struct debug_info *debug_info_create(struct profile *profile, struct elf_file *file,
                                     struct elf_file *supplement)
{
    struct debug_info *info = memory_allocate(1, sizeof(*info));
    info->names.profile = profile;
    info->units.image = &info->image;
    info->image = dwarf_image_load(file);
    if (!info->image.whole.dwarf) {
        debug_info_destroy(info);
        return NULL;
    }
    info->supplement = dwarf_image_load(supplement);
    if (info->supplement.whole.dwarf)
        dwarf_setalt(info->image.whole.dwarf, info->supplement.whole.dwarf);
    return info;
}

void debug_info_destroy(struct debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->unit_count; i++)
        range_table_release(&info->functions[i]);
    free(info->functions);
    map_release(&info->unit_numbers);
    dwarf_units_release(&info->units);
    dwarf_names_release(&info->names);
    dwarf_image_release(&info->image);
    dwarf_image_release(&info->supplement);
    free(info);
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type || tag == DW_TAG_module;
}

/* `passed` is the end of what was read, so that false sibling links cannot make us read twice. */
static void list_functions(struct range_table *functions, Dwarf_Die *parent, unsigned depth,
                           const void **passed)
{
    Dwarf_Die entry;
    if (depth == MAX_NESTING || dwarf_child(parent, &entry) != 0)
        return;
    do {
        if (entry.addr <= *passed)
            return;
        *passed = entry.addr;
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram)
            dwarf_add_ranges(functions, &entry);
        if (may_hold_functions(tag))
            list_functions(functions, &entry, depth + 1, passed);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

static bool find_function(struct debug_info *info, Dwarf_Die *unit, uint64_t address,
                          Dwarf_Die *function)
{
    uint64_t *number = map_insert(&info->unit_numbers, (uintptr_t)unit->cu);
    if (*number == 0) {
        *number = ++info->unit_count;
        info->functions = memory_reserve(info->functions, &info->unit_capacity, info->unit_count,
                                         sizeof(*info->functions));
        const void *passed = unit->addr;
        list_functions(&info->functions[*number - 1], unit, 0, &passed);
        range_table_sort(&info->functions[*number - 1]);
    }
    const struct range *range = range_table_find(&info->functions[*number - 1], address);
    return range && dwarf_offdie(dwarf_cu_getdwarf(unit->cu), range->value, function);
}

/* Replaces `scope` with the call inlined into it at `address`, looking through blocks. */
static bool enter_inlined_call(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die entry;
    for (int status = dwarf_child(scope, &entry); status == 0;) {
        int tag = dwarf_tag(&entry);
        bool is_call = tag == DW_TAG_inlined_subroutine;
        if ((!is_call && tag != DW_TAG_lexical_block) || dwarf_haspc(&entry, address) != 1) {
            status = dwarf_siblingof(&entry, &entry);
        } else if (is_call) {
            *scope = entry;
            return true;
        } else {
            Dwarf_Die block = entry;
            status = dwarf_child(&block, &entry);
        }
    }
    return false;
}

/* A line from another file than the function's, as macros give, would point at the wrong text. */
static void place_frame(struct source_frame *frame, string_id file, uint64_t line)
{
    if (!frame->function.source_file)
        frame->function.source_file = file;
    if (frame->function.source_file == file)
        frame->line = (uint32_t)line;
}

static void place_at_call(struct debug_info *info, Dwarf_Die *call, struct source_frame *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0)
        place_frame(caller,
                    dwarf_names_file(&info->names, dwarf_attr(call, DW_AT_call_file, &attribute)),
                    line);
}

static size_t find_frames(struct debug_info *info, uint64_t address,
                          struct source_frame frames[SYMBOLS_MAX_INLINED])
{
    Dwarf_Die unit;
    if (!dwarf_units_find(&info->units, address, &unit))
        return 0;
    size_t count = 1;
    frames[0] = (struct source_frame){0};
    Dwarf_Die scope;
    if (find_function(info, &unit, address, &scope)) {
        frames[0] = dwarf_names_function(&info->names, &scope);
        while (enter_inlined_call(&scope, address)) {
            if (count == SYMBOLS_MAX_INLINED) {
                const size_t middle = SYMBOLS_MAX_INLINED / 2;
                memmove(&frames[middle], &frames[middle + 1], (--count - middle) * sizeof(*frames));
            }
            place_at_call(info, &scope, &frames[count - 1]);
            frames[count++] = dwarf_names_function(&info->names, &scope);
        }
    }

    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0)
        place_frame(&frames[count - 1],
                    dwarf_names_path(&info->names, &unit, dwarf_linesrc(row, NULL, NULL)), line);
    return count;
}

size_t debug_info_find(struct debug_info *info, uint64_t address,
                       struct source_frame frames[SYMBOLS_MAX_INLINED])
{
    errno = 0;
    size_t count = find_frames(info, address, frames);
    shortage_check();
    return count;
}

void debug_info_forget_names(struct debug_info *info)
{
    map_release(&info->names.numbers);
    info->names.count = 0;
}
