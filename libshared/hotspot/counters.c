#include "hotspot/counters.h"

#include <string.h>

#include "sys/peek.h"

#define MAX_ENTRIES 65536
#define NAME_CAPACITY 64

/* Byte offsets in version 2 of the format, which jstat relies on across releases. */
#define PROLOGUE_FIRST_ENTRY 24
#define PROLOGUE_ENTRY_COUNT 28
#define ENTRY_LENGTH 0
#define ENTRY_NAME 4
#define ENTRY_TYPE 12
#define ENTRY_DATA 16
#define TYPE_LONG 'J'

bool counters_exist(const struct jvm *jvm)
{
    return jvm->vm.counters != ABSENT && peek_u64(jvm->vm.counters);
}

uintptr_t counters_find(const struct jvm *jvm, const char *name)
{
    if (!counters_exist(jvm))
        return 0;
    uintptr_t prologue = peek_u64(jvm->vm.counters);
    uintptr_t entry = prologue + peek_u32(prologue + PROLOGUE_FIRST_ENTRY);
    uint32_t count = peek_u32(prologue + PROLOGUE_ENTRY_COUNT);
    for (uint32_t i = 0; i < count && i < MAX_ENTRIES; i++) {
        char found[NAME_CAPACITY];
        peek_string(found, sizeof(found), entry + peek_u32(entry + ENTRY_NAME));
        if (strcmp(found, name) == 0 && peek_u8(entry + ENTRY_TYPE) == TYPE_LONG)
            return entry + peek_u32(entry + ENTRY_DATA);
        entry += peek_u32(entry + ENTRY_LENGTH);
    }
    return 0;
}
