/*
 * Embeds data in a page: numbers and texts, gzipped, as lines of base64. web/unpacker.js reads
 * them, and formats/html/data.h gives the encodings.
 */
#pragma once

#include "base/output.h"

struct packer;

/* With no output, it only measures. */
struct packer *packer_create(struct output *output);

/* Writes what is left, and releases the packer. Returns the size of the gzip stream. */
uint64_t packer_finish(struct packer *packer);

void pack_number(struct packer *packer, uint64_t number);
void pack_signed(struct packer *packer, int64_t number);
void pack_amount(struct packer *packer, double amount);
void pack_bytes(struct packer *packer, const void *bytes, size_t length);
void pack_text(struct packer *packer, struct text text);

/* Uncompressed, and with no line ending. */
void packer_write_base64(struct text bytes, struct output *output);
