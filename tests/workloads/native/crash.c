/* Dies of the fault that its argument names. */

#include <string.h>

#include "workload.h"

int main(int count, char **arguments)
{
    spin_for(0.05);
    if (count > 1 && strcmp(arguments[1], "trap") == 0)
        __asm__ volatile("int3");
    else
        *(volatile int *)(sink % 2 + 16) = 1;
    return 0;
}
