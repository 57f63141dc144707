/*
 * To reach one unit, libdw sets up every unit before it, and the C library has thousands. So a unit
 * that refers to no other is given to libdw as if it were the only one.
 */
#include "symbols/dwarf_units.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "base/memory.h"

#define LENGTH_OF_WIDE_FORMAT 0xffffffff
/* libdw finds each attribute of an abbreviation by reading those before it. */
#define MOST_ATTRIBUTES 64
/* Each takes some kilobytes, so many cost more than the whole. */
#define MOST_VIEWS 128

struct opened_unit {
    struct dwarf_view view; /* empty unless the unit stands alone */
    Dwarf_Die entry;        /* zeroed if the unit cannot be read */
};

void dwarf_units_release(struct dwarf_units *units)
{
    for (size_t i = 0; i < units->opened.capacity; i++) {
        struct opened_unit *unit = (struct opened_unit *)units->opened.entries[i].value;
        if (unit)
            dwarf_view_release(&unit->view);
        free(unit);
    }
    map_release(&units->opened);
    range_table_release(&units->promised);
    range_table_release(&units->listed);
}

/* The linker moves what it discards to address 0 or 1. */
static void add_range(struct range_table *table, uint64_t start, uint64_t end, uint64_t value)
{
    if (start > 1 && start < end)
        range_table_add(table, start, end, value);
}

void dwarf_add_ranges(struct range_table *table, Dwarf_Die *entry)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        add_range(table, start, end, dwarf_dieoffset(entry));
}

static uint64_t take_number(struct cursor *cursor, size_t size)
{
    return size == sizeof(uint64_t) ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* Reads the ranges of one unit, as section 6.1.2 of DWARF 5 lays them out. */
static void read_promise(struct range_table *promised, struct cursor *section)
{
    size_t begin = cursor_offset(section);
    uint64_t length = cursor_u32(section);
    size_t offset_size = length == LENGTH_OF_WIDE_FORMAT ? sizeof(uint64_t) : sizeof(uint32_t);
    if (offset_size == sizeof(uint64_t))
        length = cursor_u64(section);
    size_t length_size = cursor_offset(section) - begin;
    struct text content = cursor_take(section, length);

    struct cursor set = cursor_over(content.data, content.length);
    cursor_u16(&set); /* the version */
    uint64_t unit = take_number(&set, offset_size);
    size_t address_size = cursor_u8(&set);
    size_t segment_size = cursor_u8(&set);
    if ((address_size != sizeof(uint32_t) && address_size != sizeof(uint64_t)) || segment_size != 0)
        return;
    size_t pair_size = 2 * address_size;
    cursor_take(&set, -(length_size + cursor_offset(&set)) % pair_size);
    while (cursor_remaining(&set) >= pair_size) {
        uint64_t start = take_number(&set, address_size);
        add_range(promised, start, start + take_number(&set, address_size), unit);
    }
}

static void read_promises(struct dwarf_units *units)
{
    units->are_promises_read = true;
    struct text table = dwarf_image_address_table(units->image);
    struct cursor section = cursor_over(table.data, table.length);
    while (cursor_remaining(&section) > 0)
        read_promise(&units->promised, &section);
    range_table_sort(&units->promised);
}

static bool leads_outside(unsigned form)
{
    return form == DW_FORM_ref_addr || form == DW_FORM_ref_sig8 || form == DW_FORM_indirect ||
           form == DW_FORM_GNU_ref_alt || form == DW_FORM_GNU_strp_alt ||
           form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8 || form == DW_FORM_strp_sup;
}

static bool may_lead_outside(Dwarf_Abbrev *abbreviation)
{
    unsigned form;
    for (size_t i = 0; dwarf_getabbrevattr(abbreviation, i, NULL, &form, NULL) == 0; i++)
        if (leads_outside(form) || i == MOST_ATTRIBUTES)
            return true;
    return false;
}

static bool stands_alone(Dwarf_Die *unit)
{
    size_t length;
    for (Dwarf_Off offset = 0;; offset += length) {
        Dwarf_Abbrev *abbreviation = dwarf_getabbrev(unit, offset, &length);
        if (abbreviation == DWARF_END_ABBREV)
            return true;
        if (!abbreviation || may_lead_outside(abbreviation))
            return false;
    }
}

static struct opened_unit *open_unit(struct dwarf_units *units, Dwarf_Off offset)
{
    struct opened_unit *unit = memory_allocate(1, sizeof(*unit));
    Dwarf *whole = units->image->whole.dwarf;
    Dwarf_Off end;
    size_t header_size;
    if (dwarf_nextcu(whole, offset, &end, &header_size, NULL, NULL, NULL) != 0)
        return unit;
    if (!units->has_linked_units && units->opened.count <= MOST_VIEWS) {
        unit->view = dwarf_image_view_unit(units->image, offset, end);
        if (dwarf_offdie(unit->view.dwarf, header_size, &unit->entry) && stands_alone(&unit->entry))
            return unit;
        dwarf_view_release(&unit->view);
        /* Such units come in crowds, and may share one long table of abbreviations. */
        units->has_linked_units = true;
    }
    if (!dwarf_offdie(whole, offset + header_size, &unit->entry))
        unit->entry = (Dwarf_Die){0};
    return unit;
}

static bool find_promised(struct dwarf_units *units, uint64_t address, Dwarf_Die *unit)
{
    if (!units->are_promises_read)
        read_promises(units);
    const struct range *range = range_table_find(&units->promised, address);
    if (!range || range->value >= units->image->size)
        return false;
    /* The key is never 0, so that every unit is among the map's entries. */
    uint64_t *slot = map_insert(&units->opened, range->value + 1);
    if (*slot == 0)
        *slot = (uintptr_t)open_unit(units, range->value);
    *unit = ((struct opened_unit *)*slot)->entry;
    return unit->addr && dwarf_haspc(unit, address) == 1;
}

static void list_units(struct dwarf_units *units)
{
    units->are_listed = true;
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(units->image->whole.dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        if (entry.addr)
            dwarf_add_ranges(&units->listed, &entry);
    range_table_sort(&units->listed);
}

/* Clang writes no .debug_aranges, so in a mixed program that table covers only some units. */
bool dwarf_units_find(struct dwarf_units *units, uint64_t address, Dwarf_Die *unit)
{
    if (find_promised(units, address, unit))
        return true;
    if (!units->are_listed)
        list_units(units);
    const struct range *range = range_table_find(&units->listed, address);
    return range && dwarf_offdie(units->image->whole.dwarf, range->value, unit);
}
