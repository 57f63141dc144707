/*
 * Truth: in_kernel and in_user each take half of the time, and no call is interrupted or cut short.
 */

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "workload.h"

#define TURN_SECONDS 0.003

OWN_FRAME static void in_kernel(int zeros, double seconds)
{
    static char buffer[1 << 20];
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        require(read(zeros, buffer, sizeof(buffer)) == sizeof(buffer), "a read is whole");
}

OWN_FRAME static void in_user(double seconds)
{
    spin_for(seconds);
}

int main(int count, char **arguments)
{
    int zeros = open("/dev/zero", O_RDONLY);
    double kernel_lead = 0;
    for (int turn = 0; thread_seconds() < seconds_asked(count, arguments); turn++) {
        double start = thread_seconds();
        in_kernel(zeros, TURN_SECONDS);
        double middle = thread_seconds();
        in_user(kernel_lead + middle - start);
        kernel_lead += (middle - start) - (thread_seconds() - middle);
        if (turn % 16 == 0)
            require(poll(NULL, 0, 1) == 0, "a wait is not interrupted");
    }
    puts("no call was disturbed");
    return 0;
}
