/* HotSpot's compressed integers, as in line tables, scopes and field lists. */
#pragma once

#include "hotspot/jvm.h"
#include "sys/peek.h"

/* Reads one and moves `position` past it. */
static inline uint32_t stream_unsigned(const struct jvm *jvm, uintptr_t *position)
{
    enum {
        MAX_BYTES = 5,
        BITS_PER_BYTE = 6,
        FIRST_CONTINUING_BYTE = 192,
        FIRST_WITHOUT_ZERO = 20
    };
    uint32_t excluded = jvm->version >= FIRST_WITHOUT_ZERO;
    uint32_t sum = 0;
    for (int i = 0; i < MAX_BYTES; i++) {
        uint32_t byte = peek_u8((*position)++);
        sum += (byte - excluded) << (BITS_PER_BYTE * i);
        if (byte < FIRST_CONTINUING_BYTE)
            break;
    }
    return sum;
}

static inline int32_t stream_signed(const struct jvm *jvm, uintptr_t *position)
{
    uint32_t zigzag = stream_unsigned(jvm, position);
    return (int32_t)((zigzag >> 1) ^ -(zigzag & 1));
}
