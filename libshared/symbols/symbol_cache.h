/*
 * Keeps large symbol tables in the cache folder, sorted and ready to be mapped. Loading libjvm's
 * would otherwise be a quarter of what the collector spends on a short recording.
 */
#pragma once

#include "symbols/symbol_table.h"

/* The files that a table is made from. Either may be NULL. */
struct symbol_sources {
    const struct elf_file *code;
    const struct elf_file *symbols;
};

/* Fills an empty table, if the cache has one that was made from these very files. */
bool symbol_cache_load(struct symbol_table *table, struct symbol_sources sources);

/* Passes over a table that is quick to make, or very large. */
void symbol_cache_store(const struct symbol_table *table, struct symbol_sources sources);
