#include "symbols/symbol_table.h"

#include <sys/mman.h>

#define VERSION_HIDDEN 0x8000

const char *symbol_table_name(const struct symbol_table *table, const struct range *range)
{
    uint64_t place = range->value & ~SYMBOL_FLAGS;
    if (!table->mapping)
        return (const char *)place;
    return place < table->names.length ? table->names.data + place : "";
}

struct text symbol_strings_of(struct elf_file *file, const struct elf_section *symbols)
{
    struct elf_section section;
    Elf_Data *data = NULL;
    if (elf_file_section_at(file, symbols->header.sh_link, &section))
        data = elf_section_data(&section);
    if (!data || data->d_size == 0 || ((const char *)data->d_buf)[data->d_size - 1] != '\0')
        return text_of("");
    return (struct text){data->d_buf, data->d_size};
}

static bool is_obsolete(Elf_Data *versions, int index)
{
    GElf_Versym version;
    return versions && gelf_getversym(versions, index, &version) && (version & VERSION_HIDDEN);
}

static void add_label(struct symbol_table *table, struct elf_file *file, const GElf_Sym *symbol,
                      uint64_t value)
{
    /* Arm's "$x" and "$d" mark code and data, and ".L" names are the compiler's own. */
    char first = *symbol_table_name(table, &(struct range){.value = value});
    struct elf_section section;
    if (first != '$' && first != '.' && elf_file_section_at(file, symbol->st_shndx, &section) &&
        (section.header.sh_flags & SHF_EXECINSTR))
        range_table_add(&table->labels, symbol->st_value,
                        section.header.sh_addr + section.header.sh_size, value);
}

void symbol_table_add(struct symbol_table *table, struct elf_file *file, const char *section_name)
{
    struct elf_section section;
    if (!file || !elf_file_find_section(file, section_name, &section))
        return;
    Elf_Data *symbols = elf_section_data(&section);
    struct text strings = symbol_strings_of(file, &section);
    bool is_dynamic = section.header.sh_type == SHT_DYNSYM;
    Elf_Data *versions = NULL;
    if (is_dynamic && elf_file_find_section(file, ".gnu.version", &section))
        versions = elf_section_data(&section);

    GElf_Sym symbol;
    for (int index = 1; symbols && gelf_getsym(symbols, index, &symbol); index++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
        if ((!is_function && type != STT_NOTYPE) || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_name == 0 || symbol.st_name >= strings.length)
            continue;
        uint64_t value = (uintptr_t)(strings.data + symbol.st_name);
        value |= GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? SYMBOL_IS_LOCAL : 0;
        value |= GELF_ST_BIND(symbol.st_info) == STB_WEAK ? SYMBOL_IS_WEAK : 0;
        value |= is_obsolete(versions, index) ? SYMBOL_IS_OBSOLETE : 0;
        if (is_function && file->header.e_machine == EM_ARM)
            symbol.st_value &= ~1ULL; /* the bit marks Thumb code */

        /* In .dynsym a label would swallow the private functions after it. */
        if (symbol.st_size > 0)
            range_table_add(&table->sized, symbol.st_value, symbol.st_value + symbol.st_size,
                            value);
        else if (!is_dynamic)
            add_label(table, file, &symbol, value);
    }
}

void symbol_table_sort(struct symbol_table *table)
{
    range_table_sort(&table->sized);
    range_table_sort(&table->labels);
}

void symbol_table_release(struct symbol_table *table)
{
    if (table->mapping) {
        munmap(table->mapping, table->mapping_size);
        return;
    }
    range_table_release(&table->sized);
    range_table_release(&table->labels);
}

struct text symbol_without_version(const char *name)
{
    return (struct text){name, strcspn(name, "@")};
}

/* Lower is better: "free" beats the obsolete "cfree", "__libc_free" and a local "__GI_free". */
static uint64_t rank(const struct symbol_table *table, const struct range *range)
{
    const char *name = symbol_table_name(table, range);
    struct text plain = symbol_without_version(name);
    const char *version = text_end(plain);
    uint64_t obsolete =
        (range->value & SYMBOL_IS_OBSOLETE) || (version[0] == '@' && version[1] != '@');
    uint64_t underscores = (uint8_t)strspn(name, "_");
    uint64_t local = (range->value & SYMBOL_IS_LOCAL) != 0;
    return obsolete << 50 | underscores << 41 | local << 40 | plain.length;
}

static uint64_t rank_as_perf(const struct symbol_table *table, const struct range *range)
{
    const char *name = symbol_table_name(table, range);
    uint64_t weak = (range->value & SYMBOL_IS_WEAK) != 0;
    uint64_t local = (range->value & SYMBOL_IS_LOCAL) != 0;
    uint64_t underscores = (uint8_t)strspn(name, "_");
    return weak << 51 | local << 50 | underscores << 41 | (UINT32_MAX - (uint32_t)strlen(name));
}

static bool is_better(const struct symbol_table *table, const struct range *one,
                      const struct range *other)
{
    uint64_t own_rank = table->chooses_as_perf ? rank_as_perf(table, one) : rank(table, one);
    uint64_t other_rank = table->chooses_as_perf ? rank_as_perf(table, other) : rank(table, other);
    if (own_rank != other_rank)
        return own_rank < other_rank;
    return strcmp(symbol_table_name(table, one), symbol_table_name(table, other)) < 0;
}

/* `first` begins the ranges, and `last` is the last of those with its start. */
static const struct range *best_alias(const struct symbol_table *table, const struct range *first,
                                      const struct range *last, uint64_t address)
{
    const struct range *best = last;
    for (const struct range *other = last; other > first;) {
        if ((--other)->start != last->start)
            break;
        if (address < other->end && is_better(table, other, best))
            best = other;
    }
    return best;
}

bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *symbol)
{
    const struct range_table *source = &table->sized;
    const struct range *range = range_table_find(source, address);
    if (!range) {
        const struct range *function_before = range_table_floor(source, address);
        source = &table->labels;
        range = range_table_floor(source, address);
        if (!range || address >= range->end ||
            (function_before && function_before->end > range->start))
            return false;
    }
    range = best_alias(table, source->ranges, range, address);
    *symbol = (struct symbol){symbol_without_version(symbol_table_name(table, range)), range->start,
                              source == &table->labels};
    return symbol->name.length > 0;
}
