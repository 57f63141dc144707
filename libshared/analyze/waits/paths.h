/* Stacks cut down to the program's own functions, and the path that most of some time took. */
#pragma once

#include "base/map.h"
#include "model/profile.h"

struct path {
    uint32_t caller; /* 0 at the root */
    function_id function;
};

struct paths {
    const struct profile *profile;
    struct record_table table;
    struct map of_stack;
};

void paths_init(struct paths *paths, const struct profile *profile);
void paths_release(struct paths *paths);

/* Returns 0 for STACK_NONE. A stack with none of the program's functions keeps its best other. */
uint32_t paths_of_stack(struct paths *paths, stack_id stack);

static inline const struct path *paths_get(const struct paths *paths, uint32_t id)
{
    return (const struct path *)paths->table.records + id;
}

bool paths_lies_within(const struct paths *paths, uint32_t path, uint32_t outer);

/* Time under each path. A zeroed one is empty. */
struct path_times {
    struct map totals;
    struct map heaviest_callees;
};

void path_times_add(struct path_times *times, const struct paths *paths, uint32_t path,
                    uint64_t nanoseconds);
void path_times_release(struct path_times *times);

/* Follows the heaviest root down to where its time divides. Returns 0 if there is no time. */
uint32_t path_times_main(struct path_times *times, uint64_t *nanoseconds);
