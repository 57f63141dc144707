/* Truth: all the work is in main, outer, inlined_middle, inner, inlined_leaf. */

#include "workload.h"

#define INLINED static inline __attribute__((always_inline))

INLINED void inlined_leaf(void)
{
    for (int i = 0; i < 1000000; i++)
        sink++;
}

OWN_FRAME static void inner(void)
{
    inlined_leaf();
}

INLINED void inlined_middle(void)
{
    inner();
    sink++;
}

OWN_FRAME static void outer(void)
{
    volatile char locals[1000];
    locals[sink % sizeof(locals)] = 1;
    inlined_middle();
}

int main(int count, char **arguments)
{
    while (thread_seconds() < seconds_asked(count, arguments))
        outer();
    return 0;
}
