/* Built twice, with a different PLUGIN_WORK, so that two libraries take turns at one address. */

#include "workload.h"

#ifndef PLUGIN_WORK
#define PLUGIN_WORK first_work
#endif

OWN_FRAME static void PLUGIN_WORK(void)
{
    spin_steps(50000);
}

void plugin_run(void)
{
    PLUGIN_WORK();
    sink++;
}
