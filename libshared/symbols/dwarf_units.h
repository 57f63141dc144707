/* Finds the compilation unit that holds an address. */
#pragma once

#include "base/map.h"
#include "symbols/dwarf_image.h"
#include "symbols/range_table.h"

/* Zeroed but for `image`, it is ready. */
struct dwarf_units {
    struct dwarf_image *image;
    struct range_table promised; /* by .debug_aranges, to the offsets of the units' headers */
    struct range_table listed;   /* by the units themselves, to the offsets of their entries */
    bool are_promises_read;
    bool are_listed;
    bool has_linked_units;
    struct map opened; /* from 1 + a header's offset to a `struct opened_unit` */
};

void dwarf_units_release(struct dwarf_units *units);

bool dwarf_units_find(struct dwarf_units *units, uint64_t address, Dwarf_Die *unit);

/* Adds the code of a unit or a function, with the entry's offset as the value. */
void dwarf_add_ranges(struct range_table *table, Dwarf_Die *entry);
