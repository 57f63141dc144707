/* Hashing and chance for code that can call no library. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Folds a word into a hash. */
static inline uint64_t mix_word(uint64_t hash, uint64_t word)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    unsigned __int128 product = (unsigned __int128)(hash ^ word ^ golden_ratio) * golden_ratio;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t mix_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = mix_word(hash, ((const uint8_t *)bytes)[i]);
    return hash;
}

/* Returns a number from 0 up to, but not including, `bound`. */
static inline uint64_t mix_random_below(uint64_t *state, uint64_t bound)
{
    ++*state;
    uint64_t random = mix_word(mix_word(0, *state), *state);
    return (uint64_t)(((unsigned __int128)random * bound) >> 64);
}
