/*
 * A stream of bytes from a file or a pipe, decompressed if it is gzipped. A reader can look ahead
 * without consuming, so recognising a format loses nothing.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

struct input;

/* "-" is standard input. */
struct error *input_open(const char *path, struct input **input);

/* Reads `bytes`, which must outlive the input. */
struct input *input_from_memory(const char *name, struct text bytes);

void input_close(struct input *input);

/* For messages: the path, or "standard input". */
const char *input_name(const struct input *input);

/*
 * Shows the unconsumed bytes: at least `wanted` of them unless the stream ends first, and often
 * more. Memory grows with the bytes that arrive, not with `wanted`. The view lasts until the next
 * peek. Compressed data that is cut or damaged ends the stream, with a call to message_damage().
 */
struct error *input_peek(struct input *input, size_t wanted, struct text *view);

/* Consumes bytes that a peek has shown. */
void input_consume(struct input *input, size_t length);

/* The count of bytes consumed, after decompression. */
uint64_t input_offset(const struct input *input);

/*
 * Returns the descriptor of an uncompressed regular file, for formats that need random access by
 * pread() or mmap(), or -1.
 */
int input_seekable_descriptor(const struct input *input);
