/* One binary, and the tables that are read from it as lookups need them. */
#pragma once

#include "base/map.h"
#include "symbols/call_frames.h"
#include "symbols/debug_info.h"
#include "symbols/go_table.h"
#include "symbols/symbol_table.h"

/* What the modules of one symbolizer share. */
struct module_context {
    struct profile *profile;
    struct locator *locator;
    struct arena arena;
    bool warned_of_other_build;
};

struct symbol_module {
    struct module_context *context;
    struct wanted_binary wanted;
    module_id id;
    uint32_t number; /* from 1 */
    enum language language;
    struct map resolved; /* by address */
    struct map named;    /* what a symbol demangles to, by the address of its name */

    bool files_are_found;
    struct module_files files;

    bool forgoes_dwarf;
    bool names_are_loaded;
    struct elf_file *embedded;
    struct symbol_table symbols;
    struct debug_info *debug_info;
    bool is_go;

    bool go_table_is_loaded;
    struct go_table go_table;

    bool call_frames_are_loaded;
    struct call_frames call_frames;
};

void module_release(struct symbol_module *module);

/* For a renewal of the profile. */
void module_forget_names(struct symbol_module *module);
const struct module_files *module_files(struct symbol_module *module);

/* Returns the count of frames, outermost first; at least 1. */
size_t module_describe(struct symbol_module *module, uint64_t address,
                       frame_id frames[SYMBOLS_MAX_INLINED]);
