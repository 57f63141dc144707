/* The long waits of the program's threads, and how long waits usually are in each place. */
#pragma once

#include "analyze/heat/finder/lengths.h"
#include "analyze/heat/finder/survey.h"

struct wait {
    int64_t start_ns;
    int64_t end_ns;
    thread_id thread;
    stack_id stack;
    string_id pool;
    uint32_t place;
    bool is_for_a_lock;
};

/* Where the threads of one pool wait. */
struct place {
    string_id pool;
    struct lengths waits;
};

struct long_waits {
    struct wait *items;
    size_t count;
    struct place *places; /* from 1 to `place_count` */
    size_t place_count;
    double *wakeful_ns; /* by thread id: for how long it was running now and then */
};

void long_waits_find(const struct survey *survey, struct long_waits *waits);
void long_waits_release(struct long_waits *waits);

static inline double wait_length(const struct wait *wait)
{
    return (double)(wait->end_ns - wait->start_ns);
}
