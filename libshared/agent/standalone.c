#include "agent/standalone.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/agent.h"
#include "sys/system_call.h"

#define COLLECTOR_FROM_LIBRARY "/../bin/prof-attach"
#define MAX_VARIABLES 4096
#define DESCRIPTORS_TO_TRY 1024

struct spawn {
    char path[PATH_MAX + sizeof(COLLECTOR_FROM_LIBRARY)];
    char pid[16];
    const char *arguments[5];
    const char *environment[MAX_VARIABLES];
    int answer[2];
};

static bool find_collector(char *path)
{
    Dl_info self;
    if (!dladdr(find_collector, &self) || !realpath(self.dli_fname, path))
        return false;
    memcpy(strrchr(path, '/'), COLLECTOR_FROM_LIBRARY, sizeof(COLLECTOR_FROM_LIBRARY));
    return access(path, X_OK) == 0;
}

static void copy_environment(const char **copy)
{
    size_t count = 0;
    for (char **variable = environ; variable && *variable && count + 1 < MAX_VARIABLES;
         variable++) {
        if (strncmp(*variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            copy[count++] = *variable;
    }
    copy[count] = NULL;
}

/* With no signal at its end, a child is invisible to the program's wait(). */
static int fork_unseen(void)
{
    return (int)system_call(SYS_clone, 0, 0, 0, 0);
}

static void close_from(int first)
{
    if (system_call(SYS_close_range, first, UINT_MAX, 0, 0) == 0)
        return;
    for (int descriptor = first; descriptor < DESCRIPTORS_TO_TRY; descriptor++)
        system_close(descriptor);
}

/*
 * Exec would make our own child visible, so the collector is a grandchild. The first process of a
 * container inherits orphans, and there the one in between has to stay.
 */
static void run_go_between(const struct spawn *spawn, bool must_stay)
{
    system_call(SYS_setsid, 0, 0, 0, 0);
    system_call(SYS_dup2, spawn->answer[1], STDOUT_FILENO, 0, 0);
    system_call(SYS_fcntl, STDOUT_FILENO, F_SETFD, 0, 0);
    close_from(STDERR_FILENO + 1);
    int collector = fork_unseen();
    if (collector == 0) {
        system_call(SYS_execve, (long)spawn->path, (long)spawn->arguments, (long)spawn->environment,
                    0);
    } else if (must_stay) {
        close_from(0);
        system_call(SYS_wait4, collector, 0, __WALL, 0);
    }
    system_call(SYS_exit_group, 0, 0, 0, 0);
}

/* The collector answers with an invitation, or "-" if the options ask for no recording. */
static enum standalone_result read_answer(int descriptor)
{
    char answer[sizeof(struct wire_invitation)] = "";
    while (system_call(SYS_read, descriptor, (long)answer, sizeof(answer) - 1, 0) == -EINTR)
        continue;
    if (strcmp(answer, "-") == 0)
        return STANDALONE_NOT_ASKED;
    return wire_read_invitation(answer, &agent.invitation) ? STANDALONE_STARTED : STANDALONE_FAILED;
}

enum standalone_result standalone_start_collector(const char *options)
{
    static struct spawn spawn;
    if (!find_collector(spawn.path)) {
        dprintf(STDERR_FILENO,
                "prof: cannot run bin/prof-attach, which must be beside the agent's lib folder\n");
        return STANDALONE_FAILED;
    }
    int pid = system_process_id();
    snprintf(spawn.pid, sizeof(spawn.pid), "%d", pid);
    const char *arguments[] = {spawn.path, "--agent-options", options, spawn.pid, NULL};
    memcpy(spawn.arguments, arguments, sizeof(arguments));
    copy_environment(spawn.environment);
    if (pipe2(spawn.answer, O_CLOEXEC) != 0)
        return STANDALONE_FAILED;

    int go_between = fork_unseen();
    if (go_between == 0)
        run_go_between(&spawn, pid == 1);
    system_close(spawn.answer[1]);
    if (go_between > 0 && pid != 1)
        system_call(SYS_wait4, go_between, 0, __WALL, 0);
    enum standalone_result result = read_answer(spawn.answer[0]);
    system_close(spawn.answer[0]);
    return result;
}
