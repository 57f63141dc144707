/*
 * An open ELF file. It is read and never mapped, since its owner may truncate it under us.
 * A file that is missing, damaged or not ELF is no error here: it just names nothing.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "base/text.h"

/* Larger tables are passed over. */
#define ELF_MAX_SECTION_SIZE (2ULL << 30)

struct elf_file {
    Elf *elf;
    int descriptor;
    uint64_t size;
    GElf_Ehdr header;
    struct text build_id; /* raw bytes; empty if there is none */
    char *path;
};

/* Opens nothing but a regular file, since opening a device or a FIFO can act or block; or -1. */
int open_regular_file(const char *path);

/* These return NULL on failure. The first takes over `descriptor`, which may be -1. */
struct elf_file *elf_file_adopt(int descriptor, const char *path);
struct elf_file *elf_file_open(const char *path);
struct elf_file *elf_file_open_vdso(void);
/* The compressed symbol table in .gnu_debugdata, known as MiniDebugInfo. */
struct elf_file *elf_file_open_embedded(struct elf_file *outer);
void elf_file_close(struct elf_file *file);

bool elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, uint64_t size);

/* False for a file that holds debug information alone. */
bool elf_file_has_code(struct elf_file *file);

struct elf_section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
};

/* Start with a zeroed `section`. */
bool elf_file_next_section(struct elf_file *file, struct elf_section *section);
bool elf_file_section_at(struct elf_file *file, size_t index, struct elf_section *section);

/* Finds a section that has content. ".debug_x" also finds the old, compressed ".zdebug_x". */
bool elf_file_find_section(struct elf_file *file, const char *name, struct elf_section *section);
bool elf_file_has_section(struct elf_file *file, const char *name);

/* The size once decompressed, or 0 if the section cannot be read. */
uint64_t elf_section_size(const struct elf_file *file, const struct elf_section *section);

/* `size` is what elf_section_size() gave. */
bool elf_section_read(const struct elf_file *file, const struct elf_section *section, void *bytes,
                      uint64_t size);

/* The content as libelf converts it, which lasts as long as the file; or NULL. */
Elf_Data *elf_section_data(const struct elf_section *section);
