#include "base/intern.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"

#define SMALLEST_INDEX 64

/* The hash is kept beside the id, so that most mismatches and all growth leave the values cold. */
struct intern_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 marks a free slot */
};

static size_t next_slot(const struct intern_index *index, size_t position)
{
    return (position + 1) & (index->capacity - 1);
}

static void index_grow(struct intern_index *index)
{
    struct intern_index old = *index;
    index->capacity = old.capacity ? old.capacity * 2 : SMALLEST_INDEX;
    index->slots = memory_allocate_resident(index->capacity, sizeof(*index->slots));
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].id_plus_one == 0)
            continue;
        size_t position = old.slots[i].hash & (index->capacity - 1);
        while (index->slots[position].id_plus_one != 0)
            position = next_slot(index, position);
        index->slots[position] = old.slots[i];
    }
    free(old.slots);
}

static void index_add(struct intern_index *index, size_t position, uint32_t hash, size_t id)
{
    index->slots[position] = (struct intern_slot){hash, (uint32_t)id + 1};
    if (++index->count * 4 > index->capacity * 3)
        index_grow(index);
}

/* Spare capacity is not zeroed, so that it takes no resident memory. */
static void *make_room_for(size_t id, void *values, size_t *capacity, size_t value_size)
{
    if (id >= INT32_MAX)
        memory_require(NULL);
    if (id < *capacity)
        return values;
    *capacity = id ? id * 2 : SMALLEST_INDEX;
    return memory_require(reallocarray(values, *capacity, value_size));
}

void string_table_init(struct string_table *table)
{
    *table = (struct string_table){0};
    index_grow(&table->index);
    string_table_intern(table, text_of(""));
}

void string_table_release(struct string_table *table)
{
    free(table->strings);
    free(table->index.slots);
    arena_release(&table->arena);
}

uint32_t string_table_intern(struct string_table *table, struct text text)
{
    if (text.length == 0 && table->count > 0)
        return 0;
    uint32_t hash = (uint32_t)hash_bytes(text.data, text.length);
    struct intern_index *index = &table->index;
    size_t position = hash & (index->capacity - 1);
    for (; index->slots[position].id_plus_one != 0; position = next_slot(index, position)) {
        if (index->slots[position].hash != hash)
            continue;
        uint32_t id = index->slots[position].id_plus_one - 1;
        struct text known = table->strings[id];
        if (known.length == text.length && memcmp(known.data, text.data, text.length) == 0)
            return id;
    }
    size_t id = table->count++;
    table->strings = make_room_for(id, table->strings, &table->capacity, sizeof(struct text));
    table->strings[id] = arena_copy(&table->arena, text);
    table->text_bytes += text.length + 1;
    index_add(index, position, hash, id);
    return (uint32_t)id;
}

void record_table_init(struct record_table *table, size_t record_size)
{
    *table = (struct record_table){.record_size = record_size};
    index_grow(&table->index);
    AUTO_FREE void *empty = memory_allocate(1, record_size);
    record_table_intern(table, empty);
}

void record_table_release(struct record_table *table)
{
    free(table->records);
    free(table->index.slots);
}

uint32_t record_table_intern(struct record_table *table, const void *record)
{
    size_t size = table->record_size;
    uint32_t hash = (uint32_t)hash_bytes(record, size);
    struct intern_index *index = &table->index;
    size_t position = hash & (index->capacity - 1);
    for (; index->slots[position].id_plus_one != 0; position = next_slot(index, position)) {
        uint32_t id = index->slots[position].id_plus_one - 1;
        if (index->slots[position].hash == hash &&
            memcmp((char *)table->records + id * size, record, size) == 0)
            return id;
    }
    size_t id = table->count++;
    table->records = make_room_for(id, table->records, &table->capacity, size);
    memcpy((char *)table->records + id * size, record, size);
    index_add(index, position, hash, id);
    return (uint32_t)id;
}

void record_table_prefetch(const struct record_table *table, const void *record)
{
    uint32_t hash = (uint32_t)hash_bytes(record, table->record_size);
    __builtin_prefetch(&table->index.slots[hash & (table->index.capacity - 1)]);
}

static uint32_t append_node(struct tree_table *table, struct tree_node node)
{
    size_t id = table->count++;
    table->nodes = make_room_for(id, table->nodes, &table->capacity, sizeof(node));
    table->nodes[id] = node;
    return (uint32_t)id;
}

void tree_table_init(struct tree_table *table)
{
    *table = (struct tree_table){0};
    index_grow(&table->index);
    append_node(table, (struct tree_node){0});
}

void tree_table_release(struct tree_table *table)
{
    free(table->nodes);
    free(table->index.slots);
}

static bool is_node(const struct tree_table *table, size_t id, struct tree_node node)
{
    return table->nodes[id].parent == node.parent && table->nodes[id].label == node.label;
}

static __attribute__((noinline)) uint32_t intern_node(struct tree_table *table,
                                                      struct tree_node node)
{
    if (is_node(table, 0, node))
        return 0;
    if (node.parent == table->count - 1)
        return append_node(table, node);

    uint32_t hash = (uint32_t)hash_word((uint64_t)node.parent << 32 | node.label);
    struct intern_index *index = &table->index;
    size_t position = hash & (index->capacity - 1);
    for (; index->slots[position].id_plus_one != 0; position = next_slot(index, position)) {
        uint32_t id = index->slots[position].id_plus_one - 1;
        if (index->slots[position].hash == hash && is_node(table, id, node))
            return id;
    }
    uint32_t id = append_node(table, node);
    index_add(index, position, hash, id);
    return id;
}

uint32_t tree_table_intern(struct tree_table *table, uint32_t parent, uint32_t label)
{
    struct tree_node node = {parent, label};
    size_t next = (size_t)parent + 1;
    return next < table->count && is_node(table, next, node) ? next : intern_node(table, node);
}
