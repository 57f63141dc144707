/*
 * Reads of memory that may be unmapped. Each load is listed in a table, and the agent's fault
 * handler makes a listed load that faults return zero. Zero is no valid pointer, size or offset,
 * so the walkers' ordinary checks reject it. Outside the agent these are plain loads.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/machine.h"

/* The offsets, from each field to its instruction, need no relocation. */
struct peek_site {
    int32_t load;
    int32_t resume;
};

/* Lists the load at label 1, which is to resume at label 2. */
#define PEEK_SITE                           \
    ".pushsection prof_peek_sites, \"a\"\n" \
    ".balign 4\n"                           \
    ".long 1b - ., 2b - .\n"                \
    ".popsection"
#define PEEK_INSTRUCTION(load) MACHINE_CLEAR "\n1: " load "\n2: " PEEK_SITE

static inline uint64_t peek_u64(uintptr_t address)
{
    uint64_t value;
    __asm__ volatile(PEEK_INSTRUCTION(MACHINE_LOAD_64) : "=&r"(value) : "r"(address) : "cc");
    return value;
}

static inline uint32_t peek_u32(uintptr_t address)
{
    uint32_t value;
    __asm__ volatile(PEEK_INSTRUCTION(MACHINE_LOAD_32) : "=&r"(value) : "r"(address) : "cc");
    return value;
}

static inline uint16_t peek_u16(uintptr_t address)
{
    uint32_t value;
    __asm__ volatile(PEEK_INSTRUCTION(MACHINE_LOAD_16) : "=&r"(value) : "r"(address) : "cc");
    return (uint16_t)value;
}

static inline uint8_t peek_u8(uintptr_t address)
{
    uint32_t value;
    __asm__ volatile(PEEK_INSTRUCTION(MACHINE_LOAD_8) : "=&r"(value) : "r"(address) : "cc");
    return (uint8_t)value;
}

static inline int32_t peek_i32(uintptr_t address)
{
    return (int32_t)peek_u32(address);
}

static inline bool peek_is_readable(uintptr_t address)
{
    uint32_t value;
    __asm__ volatile(PEEK_INSTRUCTION(MACHINE_TOUCH_AND_SET) : "=&r"(value) : "r"(address) : "cc");
    return value;
}

/* A hint that the address will be read. It cannot fault. */
static inline void peek_soon(uintptr_t address)
{
    __builtin_prefetch((const void *)address);
}

void peek_bytes(void *destination, uintptr_t address, size_t length);

/* Copies at most `capacity` - 1 bytes and a NUL, and returns the length. */
size_t peek_string(char *destination, size_t capacity, uintptr_t address);

/* Returns where to go on after a fault at `pc`, or 0 if that is not one of these loads. */
uintptr_t peek_resume_address(uintptr_t pc);
