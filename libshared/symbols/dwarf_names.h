/* The names of DWARF's functions and source files, as strings of a profile. */
#pragma once

#include <elfutils/libdw.h>

#include "base/map.h"
#include "symbols/debug_info.h"

struct dwarf_names {
    struct profile *profile;
    struct map numbers; /* from an entry's address to 1 + its place in `functions` */
    struct source_frame *functions;
    size_t count;
    size_t capacity;
};

void dwarf_names_release(struct dwarf_names *names);

/* `entry` is a function or an inlined call. The result has no line. */
struct source_frame dwarf_names_function(struct dwarf_names *names, Dwarf_Die *entry);

/* `attribute` holds a number in its unit's table of files, or is NULL. */
string_id dwarf_names_file(struct dwarf_names *names, Dwarf_Attribute *attribute);

/* Completes a path from the unit's table of files, which may be NULL. */
string_id dwarf_names_path(struct dwarf_names *names, Dwarf_Die *unit, const char *path);
