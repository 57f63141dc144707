#include "base/string_list.h"

#include <stdlib.h>

#include "base/memory.h"

void string_list_add(struct string_list *list, const char *item)
{
    list->items = memory_reserve(list->items, &list->capacity, list->count + 2, sizeof(item));
    list->items[list->count++] = item;
}

void string_list_release(struct string_list *list)
{
    free(list->items);
    *list = (struct string_list){0};
}
