/* Truth: first_work runs only under run_first, and second_work only under run_second. */

#include <dlfcn.h>

#include "workload.h"

static void run_plugin(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    require(library != NULL, "the plugin opens, by $ORIGIN");
    void (*run)(void) = dlsym(library, "plugin_run");
    run();
    dlclose(library);
}

OWN_FRAME static void run_first(void)
{
    run_plugin("$ORIGIN/libplugin.so");
    sink++;
}

OWN_FRAME static void run_second(void)
{
    run_plugin("$ORIGIN/libsecond.so");
    sink++;
}

int main(int count, char **arguments)
{
    while (thread_seconds() < seconds_asked(count, arguments)) {
        run_first();
        run_second();
    }
    puts("plugins ran");
    return 0;
}
