/* Closes descriptors that it does not own, and reuses their numbers. Truth: its files stay its own.
 */

#include <fcntl.h>
#include <unistd.h>

#include "workload.h"

#define FIRST 3
#define END 1000

OWN_FRAME static void after_closing(double seconds)
{
    spin_for(seconds);
}

int main(int count, char **arguments)
{
    double seconds = seconds_asked(count, arguments);
    for (int descriptor = FIRST; descriptor < END; descriptor++)
        close(descriptor);
    for (int descriptor = FIRST; descriptor < END; descriptor++)
        dup2(STDIN_FILENO, descriptor);

    after_closing(seconds);
    for (int descriptor = FIRST; descriptor < END; descriptor++)
        require(fcntl(descriptor, F_GETFD) == 0, "our descriptors are as we left them");
    puts("descriptors intact");
    return 0;
}
