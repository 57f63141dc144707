/* For --symbols: names what a profile could only give as a module and an address. */
#pragma once

#include "symbols/symbolizer.h"

/* The symbolizer's module for one of the profile's, found by its path and build-id. */
struct symbol_module *late_symbols_module(struct symbolizer *symbolizer,
                                          const struct profile *profile, module_id id);

/* As symbolizer_resolve(), but with a count of 0 if the address still has no symbol. */
struct symbol_frames late_symbols_resolve(struct symbolizer *symbolizer,
                                          const struct profile *profile,
                                          struct symbol_module *module, uint64_t address);
