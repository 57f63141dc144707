/* How time divides among spells of different lengths. A zeroed histogram is empty. */
#pragma once

#include <math.h>
#include <stdint.h>

#define LENGTH_CLASSES 40
#define LENGTH_CLASSES_IN_AN_OCTAVE 3
#define SHORTEST_CLASS_NS 4e6

struct lengths {
    float total_ns[LENGTH_CLASSES];
};

static inline int lengths_class(double length_ns)
{
    if (length_ns <= SHORTEST_CLASS_NS)
        return 0;
    return (int)fmin(LENGTH_CLASSES - 1,
                     LENGTH_CLASSES_IN_AN_OCTAVE * log2(length_ns / SHORTEST_CLASS_NS));
}

static inline void lengths_add(struct lengths *lengths, double length_ns, double total_ns)
{
    lengths->total_ns[lengths_class(length_ns)] += (float)total_ns;
}

/* The time in spells of about this length or more. */
static inline double lengths_from(const struct lengths *lengths, double length_ns)
{
    double sum = 0;
    for (int i = lengths_class(length_ns); i < LENGTH_CLASSES; i++)
        sum += lengths->total_ns[i];
    return sum;
}
