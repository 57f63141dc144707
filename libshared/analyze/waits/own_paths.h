/* Stacks cut down to the program's own functions, and the path that most of some time took. */
#pragma once

#include "base/map.h"
#include "model/profile.h"

struct own_path {
    uint32_t caller; /* 0 at the root */
    function_id function;
};

struct own_paths {
    const struct profile *profile;
    struct record_table table;
    struct map of_stack;
};

void own_paths_init(struct own_paths *paths, const struct profile *profile);
void own_paths_release(struct own_paths *paths);

/* Returns 0 for STACK_NONE. A stack with none of the program's functions keeps its best other. */
uint32_t own_paths_of_stack(struct own_paths *paths, stack_id stack);

static inline const struct own_path *own_paths_get(const struct own_paths *paths, uint32_t id)
{
    return (const struct own_path *)paths->table.records + id;
}

bool own_paths_lies_within(const struct own_paths *paths, uint32_t path, uint32_t outer);

/* Time under each path. A zeroed one is empty. */
struct path_times {
    struct map totals;
    struct map heaviest_callees;
};

void path_times_add(struct path_times *times, const struct own_paths *paths, uint32_t path,
                    uint64_t nanoseconds);
void path_times_release(struct path_times *times);

/* Follows the heaviest root down to where its time divides. Returns 0 if there is no time. */
uint32_t path_times_main(struct path_times *times, uint64_t *nanoseconds);
