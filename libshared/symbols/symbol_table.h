/* The functions that ELF symbol tables name. A zeroed table is empty. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/range_table.h"

/* A range's value is where the name is, with flags in bits that user addresses leave free. */
#define SYMBOL_IS_LOCAL (1ULL << 63)
#define SYMBOL_IS_OBSOLETE (1ULL << 62)
#define SYMBOL_IS_WEAK (1ULL << 61)
#define SYMBOL_FLAGS (SYMBOL_IS_LOCAL | SYMBOL_IS_OBSOLETE | SYMBOL_IS_WEAK)

struct symbol_table {
    struct range_table sized;
    struct range_table labels; /* have no size, as often in assembly */
    bool chooses_as_perf;      /* among several names for one address */

    /* A table from the cache lies in this mapping, and has offsets in `names` for addresses. */
    void *mapping;
    size_t mapping_size;
    struct text names;
};

struct symbol {
    struct text name; /* without a version; lasts as long as the table */
    uint64_t start;
    bool is_label; /* so its end is a guess: the next symbol, or the end of the section */
};

/* `section_name` is ".symtab" or ".dynsym". The file may be NULL, and must outlive the table. */
void symbol_table_add(struct symbol_table *table, struct elf_file *file, const char *section_name);
void symbol_table_sort(struct symbol_table *table);
void symbol_table_release(struct symbol_table *table);

/* With its version. The range is one of the table's. */
const char *symbol_table_name(const struct symbol_table *table, const struct range *range);

/* Of several names for one address, gives the one that a programmer would have called. */
bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *symbol);

/* "memcpy", of "memcpy@@GLIBC_2.14". */
struct text symbol_without_version(const char *name);

/* Reads one string table, whose last byte is then known to be a NUL; or returns empty text. */
struct text symbol_strings_of(struct elf_file *file, const struct elf_section *symbols);
