#include "formats/jfr/decode.h"

#include <unistr.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define REPLACEMENT_CHARACTER 0xfffd
#define MAX_UTF8_SIZE 4
#define BLOCK_SIZE 64
#define READ_AHEAD 2048
#define NUMBERS_BETWEEN_TRIES 8

static uint64_t take_number_by_bytes(struct cursor *cursor)
{
    const uint8_t *bytes = cursor->position;
    size_t available = cursor_remaining(cursor);
    uint64_t value = 0;
    for (size_t i = 0; i < available; i++) {
        bool is_last = bytes[i] < 0x80 || i == JFR_MAX_NUMBER_SIZE - 1;
        if (is_last) {
            cursor->position += i + 1;
            return value | (uint64_t)bytes[i] << (7 * i);
        }
        value |= (uint64_t)(bytes[i] & 0x7f) << (7 * i);
    }
    cursor_fail(cursor);
    return 0;
}

/* Closes up the seven low bits of each byte: in pairs, then in fours, then all. */
static uint64_t join_digits(uint64_t word)
{
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

/* With no branch on the length, which no processor could foresee. */
uint64_t jfr_take_long_number(struct cursor *cursor)
{
    uint64_t word;
    if (cursor_remaining(cursor) < sizeof(word))
        return take_number_by_bytes(cursor);
    memcpy(&word, cursor->position, sizeof(word));
    word = le64toh(word);
    uint64_t ends = ~word & JFR_TOP_BITS;
    if (ends == 0)
        return take_number_by_bytes(cursor);
    cursor->position += __builtin_ctzll(ends) / 8 + 1;
    return join_digits(word & (ends ^ (ends - 1)));
}

/* A bit for each of the BLOCK_SIZE bytes that is not the last of its number. */
static uint64_t find_continuations(const uint8_t *bytes)
{
    uint64_t bits = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
    for (size_t at = 0; at < BLOCK_SIZE; at += sizeof(__m128i))
        bits |= (uint64_t)_mm_movemask_epi8(_mm_loadu_si128((const void *)(bytes + at))) << at;
#else
#pragma GCC unroll 8
    for (size_t at = 0; at < BLOCK_SIZE; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof(word));
        bits |= (uint64_t)jfr_top_bits(le64toh(word)) << at;
    }
#endif
    return bits;
}

/* The longest number ends at its ninth byte, whatever the top bit of that is. */
static bool has_longest_number(uint64_t continuations)
{
    uint64_t runs = continuations & continuations >> 1;
    runs &= runs >> 2;
    runs &= runs >> 4;
    return runs != 0;
}

/* Plain x86-64 has no instruction for it, and the compiler's routine is a call. */
static uint64_t count_bits(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

/* Skips at most `count` numbers within the next block, and returns how many. */
static uint64_t skip_in_block(struct cursor *cursor, uint64_t count)
{
    __builtin_prefetch(cursor->position + READ_AHEAD);
    uint64_t continuations = find_continuations(cursor->position);
    if (has_longest_number(continuations))
        return 0;
    uint64_t ends = ~continuations;
    uint64_t whole = count_bits(ends);
    if (whole <= count) {
        cursor->position += BLOCK_SIZE - __builtin_clzll(ends);
        return whole;
    }
    for (uint64_t i = 1; i < count; i++)
        ends &= ends - 1;
    cursor->position += __builtin_ctzll(ends) + 1;
    return count;
}

/* Most of a recording is stack frames, so they are skipped a block at a time. */
void jfr_skip_numbers(struct cursor *cursor, uint64_t count)
{
    while (count > 0 && !cursor->failed) {
        uint64_t skipped =
            cursor_remaining(cursor) >= BLOCK_SIZE ? skip_in_block(cursor, count) : 0;
        if (skipped == 0) {
            for (; skipped < count && skipped < NUMBERS_BETWEEN_TRIES; skipped++)
                jfr_take_number(cursor);
        }
        count -= skipped;
    }
}

void jfr_skip_string(struct cursor *cursor)
{
    uint8_t encoding = cursor_u8(cursor);
    if (encoding == JFR_STRING_CONSTANT)
        jfr_take_number(cursor);
    else if (encoding == JFR_STRING_UTF16)
        jfr_skip_numbers(cursor, jfr_take_number(cursor));
    else if (encoding == JFR_STRING_UTF8 || encoding == JFR_STRING_LATIN1)
        cursor_take(cursor, jfr_take_number(cursor));
    else if (encoding > JFR_STRING_LATIN1)
        cursor_fail(cursor);
}

static void append_character(struct buffer *out, ucs4_t character)
{
    uint8_t *room = (uint8_t *)buffer_reserve(out, MAX_UTF8_SIZE);
    int size = u8_uctomb(room, character, MAX_UTF8_SIZE);
    out->length += size > 0 ? size : u8_uctomb(room, REPLACEMENT_CHARACTER, MAX_UTF8_SIZE);
}

static void take_utf16(struct cursor *cursor, struct buffer *out)
{
    for (uint64_t left = jfr_take_number(cursor); left > 0 && !cursor->failed; left--) {
        uint16_t units[2] = {(uint16_t)jfr_take_number(cursor)};
        struct cursor after_pair = *cursor;
        units[1] = left > 1 ? (uint16_t)jfr_take_number(&after_pair) : 0;
        ucs4_t character;
        if (u16_mbtouc(&character, units, 2) == 2 && character != REPLACEMENT_CHARACTER) {
            *cursor = after_pair;
            left--;
        }
        append_character(out, character);
    }
}

static uint16_t surrogate_at(struct text text, size_t at)
{
    const uint8_t *bytes = (const uint8_t *)text.data + at;
    if (at + 3 > text.length || bytes[0] != 0xed || bytes[1] < 0xa0)
        return 0;
    return 0xd000 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f);
}

/* The JVM writes a character beyond 16 bits as two surrogates of three bytes each. */
static void append_jvm_utf8(struct buffer *out, struct text text)
{
    for (const char *found; (found = memchr(text.data, 0xed, text.length));) {
        size_t at = (size_t)(found - text.data);
        uint16_t units[2] = {surrogate_at(text, at), surrogate_at(text, at + 3)};
        ucs4_t character;
        bool is_pair = u16_mbtoucr(&character, units, 2) == 2;
        buffer_append(out, text.data, at + !is_pair);
        if (is_pair)
            append_character(out, character);
        text = text_after(text, at + (is_pair ? 6 : 1));
    }
    buffer_append_text(out, text);
}

bool jfr_take_string(struct cursor *cursor, struct buffer *out, uint64_t *key)
{
    uint8_t encoding = cursor_u8(cursor);
    if (encoding == JFR_STRING_CONSTANT) {
        *key = jfr_take_number(cursor);
    } else if (encoding == JFR_STRING_UTF8) {
        append_jvm_utf8(out, cursor_take(cursor, jfr_take_number(cursor)));
    } else if (encoding == JFR_STRING_UTF16) {
        take_utf16(cursor, out);
    } else if (encoding == JFR_STRING_LATIN1) {
        struct text text = cursor_take(cursor, jfr_take_number(cursor));
        for (size_t i = 0; i < text.length; i++)
            append_character(out, (uint8_t)text.data[i]);
    } else if (encoding > JFR_STRING_LATIN1) {
        cursor_fail(cursor);
    }
    return encoding == JFR_STRING_CONSTANT;
}
