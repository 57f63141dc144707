/*
 * usage: sandbox refuse-perf COMMAND...   runs a command as a default container would
 *        sandbox kill-ioctl COMMAND...    works, then runs it, under a filter that kills for ioctl
 *        sandbox kill-setattr COMMAND...  runs it under one that kills for sched_setattr
 */

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

static void forbid(unsigned call, unsigned action)
{
    struct sock_filter instructions[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof(instructions) / sizeof(instructions[0]), instructions};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0, "the filter is installed");
}

int main(int count, char **arguments)
{
    require(count > 2, "a mode and a command are given");
    if (strcmp(arguments[1], "refuse-perf") == 0) {
        forbid(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
    } else if (strcmp(arguments[1], "kill-setattr") == 0) {
        forbid(SYS_sched_setattr, SECCOMP_RET_KILL_PROCESS);
    } else {
        forbid(SYS_ioctl, SECCOMP_RET_KILL_PROCESS);
        spin_for(0.1);
    }
    return execvp(arguments[2], arguments + 2);
}
