#include "analyze/waits/own_paths.h"

#include "analyze/own_code.h"
#include "base/memory.h"

#define LEAST_SHARE_OF_CALLER (2.0 / 3)

void own_paths_init(struct own_paths *paths, const struct profile *profile)
{
    *paths = (struct own_paths){.profile = profile};
    record_table_init(&paths->table, sizeof(struct own_path));
}

void own_paths_release(struct own_paths *paths)
{
    record_table_release(&paths->table);
    map_release(&paths->of_stack);
}

static uint32_t extend(struct own_paths *paths, uint32_t caller, frame_id frame)
{
    struct own_path path = {caller, profile_frame(paths->profile, frame)->function};
    bool is_recursive = own_paths_get(paths, caller)->function == path.function;
    return is_recursive ? caller : record_table_intern(&paths->table, &path);
}

static uint32_t find_path(struct own_paths *paths, stack_id stack)
{
    const struct profile *profile = paths->profile;
    AUTO_FREE frame_id *frames = NULL;
    size_t count = 0;
    size_t capacity = 0;
    for (stack_id at = stack; at != STACK_NONE; at = profile_stack(profile, at)->caller) {
        frames = memory_reserve(frames, &capacity, count + 1, sizeof(*frames));
        frames[count] = profile_stack(profile, at)->frame;
        count += own_code_rank(profile, frames[count]) == RANK_PROGRAM;
    }
    uint32_t path = 0;
    while (count > 0)
        path = extend(paths, path, frames[--count]);
    return path ? path : extend(paths, 0, own_code_frame(profile, stack));
}

uint32_t own_paths_of_stack(struct own_paths *paths, stack_id stack)
{
    uint64_t *path = map_insert(&paths->of_stack, stack);
    if (*path == 0)
        *path = find_path(paths, stack);
    return (uint32_t)*path;
}

bool own_paths_lies_within(const struct own_paths *paths, uint32_t path, uint32_t outer)
{
    while (path > outer)
        path = own_paths_get(paths, path)->caller;
    return path == outer;
}

static uint64_t value_at(struct map *map, uint64_t key)
{
    const uint64_t *value = map_find(map, key);
    return value ? *value : 0;
}

void path_times_add(struct path_times *times, const struct own_paths *paths, uint32_t path,
                    uint64_t nanoseconds)
{
    for (; path; path = own_paths_get(paths, path)->caller) {
        uint64_t *total = map_insert(&times->totals, path);
        *total += nanoseconds;
        uint64_t *heaviest =
            map_insert(&times->heaviest_callees, own_paths_get(paths, path)->caller);
        if (*total > value_at(&times->totals, *heaviest))
            *heaviest = path;
    }
}

void path_times_release(struct path_times *times)
{
    map_release(&times->totals);
    map_release(&times->heaviest_callees);
}

uint32_t path_times_main(struct path_times *times, uint64_t *nanoseconds)
{
    uint32_t path = 0;
    *nanoseconds = 0;
    for (uint32_t callee; (callee = (uint32_t)value_at(&times->heaviest_callees, path));
         path = callee) {
        uint64_t total = value_at(&times->totals, callee);
        if ((double)total < (double)*nanoseconds * LEAST_SHARE_OF_CALLER)
            break;
        *nanoseconds = total;
    }
    return path;
}
