/*
 * Gives libdw a copy of just the sections that name code. Left to itself it inflates every
 * section with zlib, several times slower, and opens whatever paths the file mentions.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

/* Of those sections together, once decompressed. With more, only the symbol tables are used. */
#define DWARF_MAX_SIZE (4ULL << 30)

struct dwarf_view {
    Dwarf *dwarf; /* NULL if there is nothing usable */
    Elf *elf;
};

struct dwarf_image {
    struct dwarf_view whole;
    char *bytes;
    size_t size;
};

/* The file may be NULL, and need not outlive the image. */
struct dwarf_image dwarf_image_load(struct elf_file *file);
void dwarf_image_release(struct dwarf_image *image);

/* The content of .debug_aranges. */
struct text dwarf_image_address_table(const struct dwarf_image *image);

/* Has only that part of .debug_info, whose offsets then count from `start`. Release it first. */
struct dwarf_view dwarf_image_view_unit(struct dwarf_image *image, uint64_t start, uint64_t end);
void dwarf_view_release(struct dwarf_view *view);
