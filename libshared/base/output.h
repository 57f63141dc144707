/*
 * Where a result goes. A regular file is written beside its final name and moved there by
 * output_publish(), so a run that fails leaves an existing file alone. Devices and pipes are
 * written in place. Writes are buffered, and the first failure is kept for output_flush().
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"

struct output;

/* "-" is standard output. Fails at once if the path cannot be written. */
struct error *output_open(const char *path, struct output **result);

/* For messages: the path, or "standard output". */
const char *output_name(const struct output *output);
bool output_is_terminal(const struct output *output);

void output_write(struct output *output, const void *bytes, size_t length);
void output_text(struct output *output, struct text text);
void output_string(struct output *output, const char *string);
void output_format(struct output *output, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Writes the content and empties the buffer. */
void output_drain(struct output *output, struct buffer *buffer);

/* The count of bytes written. */
uint64_t output_offset(const struct output *output);

/* True for a file of our own making, whose earlier bytes output_rewrite() can replace. */
bool output_can_rewrite(const struct output *output);
void output_rewrite(struct output *output, uint64_t offset, const void *bytes, size_t length);

/* Flushes such a file, and if any write has failed, cuts it back to `size`. */
void output_undo_if_failed(struct output *output, uint64_t size);

struct error *output_flush(struct output *output);

/* Flushes, and gives the file its final name. Writing may go on: a recording is published early. */
struct error *output_publish(struct output *output);

/* Publishes and releases. */
struct error *output_close(struct output *output);

/* Releases, and removes a file that was never published. Accepts NULL. */
void output_discard(struct output *output);
