#include "render/packer.h"

#include <endian.h>
#include <resolv.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/memory.h"
#include "formats/html/data.h"

/* A multiple of 3, so that only the last line has padding. */
#define BYTES_PER_LINE 3072
#define BATCH_SIZE 65536
#define LONGEST_NUMBER 10
#define LARGEST_WHOLE_AMOUNT 0x1p52

/* Higher levels take several times as long, for a page that is a tenth smaller. */
#define COMPRESSION_LEVEL 3
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define MEMORY_LEVEL 8

struct packer {
    struct output *output;
    struct buffer batch;
    z_stream stream;
    char line[BYTES_PER_LINE];
};

void packer_write_base64(struct text bytes, struct output *output)
{
    size_t size = (bytes.length + 2) / 3 * 4 + 1;
    AUTO_FREE char *encoded = memory_allocate(size, 1);
    int length = b64_ntop((const unsigned char *)bytes.data, bytes.length, encoded, size);
    output_write(output, encoded, length);
}

static void start_line(struct packer *packer)
{
    packer->stream.next_out = (Bytef *)packer->line;
    packer->stream.avail_out = BYTES_PER_LINE;
}

static void write_line(struct packer *packer)
{
    if (packer->output) {
        packer_write_base64(text_between(packer->line, (char *)packer->stream.next_out),
                            packer->output);
        output_string(packer->output, "\n");
    }
    start_line(packer);
}

struct packer *packer_create(struct output *output)
{
    struct packer *packer = memory_allocate(1, sizeof(*packer));
    int result = deflateInit2(&packer->stream, COMPRESSION_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS,
                              MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    memory_require(result == Z_OK ? packer : NULL);
    packer->output = output;
    start_line(packer);
    return packer;
}

static void compress_batch(struct packer *packer, int flush)
{
    packer->stream.next_in = (Bytef *)packer->batch.data;
    packer->stream.avail_in = packer->batch.length;
    while (deflate(&packer->stream, flush) == Z_OK && packer->stream.avail_out == 0)
        write_line(packer);
    packer->batch.length = 0;
}

uint64_t packer_finish(struct packer *packer)
{
    compress_batch(packer, Z_FINISH);
    write_line(packer);
    uint64_t size = packer->stream.total_out;
    deflateEnd(&packer->stream);
    buffer_release(&packer->batch);
    free(packer);
    return size;
}

void pack_bytes(struct packer *packer, const void *bytes, size_t length)
{
    buffer_append(&packer->batch, bytes, length);
    if (packer->batch.length >= BATCH_SIZE)
        compress_batch(packer, Z_NO_FLUSH);
}

void pack_number(struct packer *packer, uint64_t number)
{
    uint8_t bytes[LONGEST_NUMBER];
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[length++] = number | 0x80;
    bytes[length++] = number;
    pack_bytes(packer, bytes, length);
}

void pack_signed(struct packer *packer, int64_t number)
{
    pack_number(packer, number >= 0 ? 2 * number : -2 * number - 1);
}

void pack_amount(struct packer *packer, double amount)
{
    if (amount >= 0 && amount < LARGEST_WHOLE_AMOUNT && amount == (double)(uint64_t)amount) {
        pack_number(packer, 2 * (uint64_t)amount);
        return;
    }
    uint64_t bits;
    memcpy(&bits, &amount, sizeof(bits));
    bits = htole64(bits);
    pack_number(packer, PAGE_FRACTION_FOLLOWS);
    pack_bytes(packer, &bits, sizeof(bits));
}

void pack_text(struct packer *packer, struct text text)
{
    pack_number(packer, text.length);
    pack_bytes(packer, text.data, text.length);
}
