/* Finds the frame description entry (FDE) of an address, in .eh_frame or .debug_frame. */
#pragma once

#include "unwind/scanner.h"

/* An FDE, with what it needs of its common information entry (CIE). */
struct fde {
    struct memory_view table; /* holds the entry, and so its expressions */
    uint64_t address;         /* of the entry */
    uint64_t code_start;
    uint64_t code_size;
    uint64_t code_bias; /* added to the code addresses that the entry holds */
    uint64_t code_alignment;
    uint64_t data_alignment;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
    struct scanner common_program;
    struct scanner program;
};

bool fde_find(const struct cfi_module *module, uint64_t code_address, struct fde *fde);

/* Reads a code address in the entry's encoding. */
uint64_t fde_read_code_address(const struct fde *fde, struct scanner *scanner);
