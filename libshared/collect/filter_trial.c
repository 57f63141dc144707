#include "collect/filter_trial.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/scheduling.h"
#include "target/procfs.h"

uint32_t filter_trial_count_harmless(void)
{
    uint32_t count = procfs_status_number(getpid(), "Seccomp_filters:");
    pid_t child = count > 0 ? fork() : -1;
    if (child == 0) {
        /* If it is killed, it leaves no core. */
        prctl(PR_SET_DUMPABLE, 0);
        signal(SIGSYS, SIG_DFL);
        scheduling_ask_for_short_turns();
        _exit(0);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0 ? count : 0;
}
