/*
 * Gives libdw a copy of just the sections that name code. Left to itself it inflates every
 * section with zlib, several times slower, and opens whatever paths the file mentions.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

/* Of those sections together, once decompressed. With more, only the symbol tables are used. */
#define DWARF_MAX_SIZE (4ULL << 30)

struct dwarf_image {
    Dwarf *dwarf; /* NULL if there is nothing usable */
    Elf *elf;
    char *bytes;
    size_t size;
};

/* The file may be NULL, and need not outlive the image. */
struct dwarf_image dwarf_image_load(struct elf_file *file);
void dwarf_image_release(struct dwarf_image *image);
