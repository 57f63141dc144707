/* A growing list of strings that someone else owns. A zeroed list is empty and ready for use. */
#pragma once

#include <stddef.h>

struct string_list {
    const char **items; /* followed by NULL */
    size_t count;
    size_t capacity;
};

void string_list_add(struct string_list *list, const char *item);
void string_list_release(struct string_list *list);
