#include "sys/peek.h"

#include <string.h>

/* The linker defines these around the section. */
extern const struct peek_site __start_prof_peek_sites[] __attribute__((visibility("hidden")));
extern const struct peek_site __stop_prof_peek_sites[] __attribute__((visibility("hidden")));

void peek_bytes(void *destination, uintptr_t address, size_t length)
{
    uint8_t *bytes = destination;
    size_t done = 0;
    for (; done + sizeof(uint64_t) <= length; done += sizeof(uint64_t)) {
        uint64_t word = peek_u64(address + done);
        memcpy(bytes + done, &word, sizeof(word));
    }
    for (; done < length; done++)
        bytes[done] = peek_u8(address + done);
}

size_t peek_string(char *destination, size_t capacity, uintptr_t address)
{
    size_t length = 0;
    for (; length + 1 < capacity; length++) {
        destination[length] = (char)peek_u8(address + length);
        if (destination[length] == '\0')
            break;
    }
    destination[length] = '\0';
    return length;
}

uintptr_t peek_resume_address(uintptr_t pc)
{
    for (const struct peek_site *site = __start_prof_peek_sites; site < __stop_prof_peek_sites;
         site++) {
        if ((uintptr_t)&site->load + site->load == pc)
            return (uintptr_t)&site->resume + site->resume;
    }
    return 0;
}
