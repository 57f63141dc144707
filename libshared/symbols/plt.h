/* Names the stubs of an x86-64 procedure linkage table (PLT), which have no symbols. */
#pragma once

#include "symbols/symbol_table.h"

struct plt_stub {
    uint64_t start;
    struct text target; /* the function that it jumps to; empty for the lazy binder's own code */
};

/* False if the address is in no PLT. `symbols` names the targets of indirect functions. */
bool plt_find_stub(struct elf_file *code, const struct symbol_table *symbols, uint64_t address,
                   struct plt_stub *stub);
