/*
 * Reads the numbers of call frame information from a view of memory. A read outside the view
 * returns zero and sets `failed`, which stays set.
 */
#pragma once

#include "sys/peek.h"
#include "unwind/unwind.h"

struct scanner {
    uint64_t position; /* the target's address */
    uint64_t end;
    uint64_t shift;
    bool failed;
};

static inline bool memory_view_holds(const struct memory_view *view, uint64_t address,
                                     uint64_t size)
{
    return address >= view->start && address <= view->end && size <= view->end - address;
}

static inline bool memory_view_read(const struct memory_view *view, uint64_t address,
                                    uint64_t *word)
{
    if (!memory_view_holds(view, address, sizeof(*word)))
        return false;
    *word = peek_u64(address + view->shift);
    return true;
}

static inline struct scanner scanner_at(const struct memory_view *view, uint64_t address)
{
    bool inside = memory_view_holds(view, address, 0);
    return (struct scanner){address, inside ? view->end : address, view->shift, !inside};
}

static inline bool scanner_has_more(const struct scanner *scanner)
{
    return scanner->position < scanner->end;
}

static inline void scanner_fail(struct scanner *scanner)
{
    scanner->failed = true;
    scanner->end = scanner->position;
}

static inline bool scanner_skip(struct scanner *scanner, uint64_t size)
{
    if (size > scanner->end - scanner->position) {
        scanner_fail(scanner);
        return false;
    }
    scanner->position += size;
    return true;
}

/* Consumes `size` bytes, and returns a scanner of those alone. */
static inline struct scanner scanner_take(struct scanner *scanner, uint64_t size)
{
    uint64_t start = scanner->position;
    scanner_skip(scanner, size);
    return (struct scanner){start, scanner->position, scanner->shift, scanner->failed};
}

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t scanner_unsigned(struct scanner *scanner, unsigned size)
{
    uintptr_t address = scanner->position + scanner->shift;
    if (!scanner_skip(scanner, size))
        return 0;
    switch (size) {
    case 1:
        return peek_u8(address);
    case 2:
        return peek_u16(address);
    case 4:
        return peek_u32(address);
    default:
        return peek_u64(address);
    }
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    unsigned spare = bits < 64 ? 64 - bits : 0;
    return (int64_t)(value << spare) >> spare;
}

static inline int64_t scanner_signed(struct scanner *scanner, unsigned size)
{
    return sign_extend(scanner_unsigned(scanner, size), size * 8);
}

static inline uint8_t scanner_byte(struct scanner *scanner)
{
    return (uint8_t)scanner_unsigned(scanner, 1);
}

static inline uint64_t scanner_leb128(struct scanner *scanner, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned bits = 0; bits < 64; bits += 7) {
        uint8_t byte = scanner_byte(scanner);
        value |= (uint64_t)(byte & 0x7f) << bits;
        if (!(byte & 0x80))
            return is_signed ? (uint64_t)sign_extend(value, bits + 7) : value;
    }
    scanner_fail(scanner);
    return 0;
}

static inline uint64_t scanner_uleb(struct scanner *scanner)
{
    return scanner_leb128(scanner, false);
}

/* In two's complement, so that arithmetic on garbage wraps and is never undefined. */
static inline uint64_t scanner_sleb(struct scanner *scanner)
{
    return scanner_leb128(scanner, true);
}
