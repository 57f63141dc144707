/* Truth: in_parent, in_child and after_exec each take a third of the time. */

#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

/* Each differs, so that the compiler does not merge them. */
OWN_FRAME static void in_parent(double seconds)
{
    spin_for(seconds);
    sink += 1;
}

OWN_FRAME static void in_child(double seconds)
{
    spin_for(seconds);
    sink += 2;
}

OWN_FRAME static void after_exec(double seconds)
{
    spin_for(seconds);
    sink += 3;
}

int main(int count, char **arguments)
{
    double third = seconds_asked(count, arguments) / 3;
    if (count > 2) {
        after_exec(third);
        puts("survived exec");
        return 0;
    }
    if (fork() == 0) {
        in_child(third);
        return 0;
    }

    require(execl("/no/such/program", "none", NULL) != 0, "a failed exec returns");
    in_parent(third);
    int status;
    require(wait(&status) > 0 && status == 0, "the child ends well");
    return execl(arguments[0], arguments[0], arguments[1], "again", NULL);
}
