/* The DWARF expressions of call frame information: PLTs, signal frames and realigned stacks. */
#pragma once

#include "unwind/scanner.h"

/*
 * `code` stands at the expression's length. `initial`, unless NULL, is pushed first. Memory is
 * read from `stack` alone.
 */
bool expression_evaluate(struct scanner code, const struct registers *registers,
                         const struct memory_view *stack, const uint64_t *initial,
                         uint64_t *result);
