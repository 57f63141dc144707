/* Hashes for in-memory tables. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t length);

static inline uint64_t hash_word(uint64_t word)
{
    /* Folding the wide product lets every bit of the word reach the low bits that index a table. */
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    unsigned __int128 product = (unsigned __int128)word * golden_ratio;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
