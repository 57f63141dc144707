/* Names native and kernel addresses, as frames of one profile. For one thread at a time. */
#pragma once

#include <stddef.h>

#include "model/profile.h"

/* Deeper inlining keeps its outermost and innermost frames. */
#define SYMBOLS_MAX_INLINED 32

struct symbolizer;
struct symbol_module;

/* `search_path` is a file or folder to try first for binaries and debug files, or NULL. */
struct symbolizer *symbolizer_create(struct profile *profile, const char *search_path);
void symbolizer_destroy(struct symbolizer *symbolizer);

/*
 * Returns the module for a binary; one with the same path and build-id is shared. This is cheap,
 * since nothing is parsed before the first lookup. It takes over `descriptor`, the open file, or
 * with -1 looks for the file by path and build-id. A file with another build-id is not believed.
 * `build_id` is raw bytes, and may be empty. The path "[vdso]" is this kernel's vDSO.
 */
struct symbol_module *symbolizer_module(struct symbolizer *symbolizer, struct text path,
                                        struct text build_id, int descriptor);

/* The frames of one address: the function, then those inlined into it, outermost first. */
struct symbol_frames {
    const frame_id *frames; /* lasts as long as the symbolizer */
    size_t count;           /* at least 1 */
};

/*
 * `address` is the ELF file's own, inside the instruction. Results are cached. Without a symbol
 * the frame reads "libc.so.6+0x1a2b", with the start of the function where CFI gives it.
 */
struct symbol_frames symbolizer_resolve(struct symbolizer *symbolizer, struct symbol_module *module,
                                        uint64_t address);

/* Names an address of the running kernel. */
frame_id symbolizer_resolve_kernel(struct symbolizer *symbolizer, uint64_t address);
