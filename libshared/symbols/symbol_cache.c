#include "symbols/symbol_cache.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/hash.h"
#include "base/memory.h"
#include "symbols/cache.h"

#define FEWEST_SYMBOLS 2000
#define MOST_SYMBOLS 200000
#define MOST_NAME_BYTES (24 << 20)
/* A program that is rebuilt for each run would only fill the cache. */
#define LEAST_AGE_SECONDS 3600

/* Any file may claim a build-id, and stripping keeps it. So an entry is for one very file. */
struct file_stamp {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    int64_t change_seconds;
    int64_t change_nanoseconds;
};

/* The entry: this, the sized ranges, the labels, and the names. */
struct cached_head {
    uint32_t sized_count;
    uint32_t label_count;
    uint64_t names_size;
};

static struct file_stamp stamp_of(const struct elf_file *file)
{
    struct stat status;
    if (!file || fstat(file->descriptor, &status) < 0)
        return (struct file_stamp){0};
    return (struct file_stamp){status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec};
}

static char *kind_of(struct symbol_sources sources)
{
    const struct file_stamp stamps[] = {stamp_of(sources.code), stamp_of(sources.symbols)};
    return memory_format("%016" PRIx64 ".symbols-1", hash_bytes(stamps, sizeof(stamps)));
}

static bool is_settled(const struct elf_file *file)
{
    struct stat status;
    return !file || (fstat(file->descriptor, &status) == 0 &&
                     status.st_mtime < time(NULL) - LEAST_AGE_SECONDS);
}

static struct text build_id_of(struct symbol_sources sources)
{
    const struct elf_file *file = sources.code ?: sources.symbols;
    return file ? file->build_id : text_of("");
}

static struct range_table take_ranges(struct cursor *entry, size_t count)
{
    struct text bytes = cursor_take(entry, count * sizeof(struct range));
    return (struct range_table){.ranges = (struct range *)bytes.data, .count = count};
}

bool symbol_cache_load(struct symbol_table *table, struct symbol_sources sources)
{
    struct symbol_table found = {0};
    AUTO_FREE char *kind = kind_of(sources);
    found.mapping = cache_map(build_id_of(sources), kind, &found.mapping_size);
    if (!found.mapping)
        return false;
    struct cursor entry = cursor_over(found.mapping, found.mapping_size);
    struct cached_head head;
    cursor_copy(&entry, &head, sizeof(head));
    found.sized = take_ranges(&entry, head.sized_count);
    found.labels = take_ranges(&entry, head.label_count);
    found.names = cursor_take(&entry, head.names_size);

    if (entry.failed || found.names.length == 0 || text_end(found.names)[-1] != '\0') {
        munmap(found.mapping, found.mapping_size);
        return false;
    }
    *table = found;
    return true;
}

static void append_ranges(struct buffer *entry, struct buffer *names,
                          const struct symbol_table *table, const struct range_table *ranges)
{
    for (size_t i = 0; i < ranges->count && names->length < MOST_NAME_BYTES; i++) {
        struct range range = ranges->ranges[i];
        const char *name = symbol_table_name(table, &range);
        range.value = (range.value & SYMBOL_FLAGS) | names->length;
        buffer_append(entry, &range, sizeof(range));
        buffer_append(names, name, strlen(name) + 1);
    }
}

void symbol_cache_store(const struct symbol_table *table, struct symbol_sources sources)
{
    size_t count = table->sized.count + table->labels.count;
    if (count < FEWEST_SYMBOLS || count > MOST_SYMBOLS || !is_settled(sources.code) ||
        !is_settled(sources.symbols) || build_id_of(sources).length == 0 || !cache_has_room())
        return;
    AUTO_BUFFER entry = {0};
    AUTO_BUFFER names = {0};
    struct cached_head head = {
        .sized_count = table->sized.count,
        .label_count = table->labels.count,
    };
    buffer_append(&entry, &head, sizeof(head));
    append_ranges(&entry, &names, table, &table->sized);
    append_ranges(&entry, &names, table, &table->labels);
    if (names.length >= MOST_NAME_BYTES)
        return;
    ((struct cached_head *)entry.data)->names_size = names.length;
    buffer_append_text(&entry, buffer_text(&names));
    AUTO_FREE char *kind = kind_of(sources);
    cache_store(build_id_of(sources), kind, buffer_text(&entry));
}
