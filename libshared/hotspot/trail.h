/*
 * The memory that a thread's last walk went through. Its next walk mostly meets the same outer
 * frames, and by then they have left the processor's caches. A walk finds them one after another,
 * while the trail can fetch them all at once.
 */
#pragma once

#include <stdint.h>

#include "sys/peek.h"

#define TRAIL_LENGTH 192

/* Zeroed, it is empty. */
struct trail {
    uintptr_t thread; /* the JavaThread */
    uint32_t length;
    uintptr_t addresses[TRAIL_LENGTH];
};

static inline void trail_add(struct trail *trail, uintptr_t address)
{
    if (trail->length < TRAIL_LENGTH)
        trail->addresses[trail->length++] = address;
}

/* Stale addresses do no harm, since a prefetch cannot fault. */
static inline void trail_prefetch(const struct trail *trail)
{
    for (uint32_t i = 0; i < trail->length; i++)
        peek_soon(trail->addresses[i]);
}
