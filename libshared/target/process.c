#include "target/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "sys/clock.h"

#define DELETED_MARK " (deleted)"
#define COMMAND_SIZE 64

static int open_regular(const char *path)
{
    /* Opening a device or a pipe can itself block, or have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static char *read_command(pid_t pid)
{
    AUTO_FREE char *path = memory_format("/proc/%d/comm", pid);
    char command[COMMAND_SIZE];
    int descriptor = open_regular(path);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, command, sizeof(command));
    if (descriptor >= 0)
        close(descriptor);
    return memory_format("%.*s", length > 0 ? (int)length - 1 : 0, command);
}

void process_init(struct process *process, pid_t pid)
{
    AUTO_FREE char *link = memory_format("/proc/%d/exe", pid);
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof(path));
    struct text plain = process_plain_path((struct text){path, length > 0 ? length : 0});
    *process = (struct process){
        .pid = pid,
        .command = read_command(pid),
        .program_path = memory_format("%.*s", (int)plain.length, plain.data),
        .program = open_regular(link),
        .seen_at = time(NULL),
    };
}

void process_release(struct process *process)
{
    free(process->command);
    free(process->program_path);
    if (process->program >= 0)
        close(process->program);
}

struct text process_plain_path(struct text path)
{
    if (text_ends_with(path, DELETED_MARK))
        path.length -= strlen(DELETED_MARK);
    return path;
}

/* The kernel allows this only to a privileged user. */
static int open_through_mapping(pid_t pid, uint64_t address)
{
    AUTO_FREE char *maps_path = memory_format("/proc/%d/maps", pid);
    FILE *maps = fopen(maps_path, "re");
    if (!maps)
        return -1;

    int descriptor = -1;
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16);
        uint64_t end = strtoull(rest + 1, NULL, 16);
        if (address >= start && address < end) {
            AUTO_FREE char *path =
                memory_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
            descriptor = open_regular(path);
            break;
        }
    }
    fclose(maps);
    return descriptor;
}

int process_open_mapped(const struct process *process, struct text path, uint64_t address)
{
    if (process->program >= 0 && text_equals(path, process->program_path))
        return fcntl(process->program, F_DUPFD_CLOEXEC, 0);
    if (!text_starts_with(path, "/"))
        return -1;

    AUTO_FREE char *in_root =
        memory_format("/proc/%d/root%.*s", process->pid, (int)path.length, path.data);
    struct stat status;
    bool is_untouched = stat(in_root, &status) == 0 && status.st_ctime < process->seen_at;
    int descriptor = is_untouched ? -1 : open_through_mapping(process->pid, address);
    return descriptor >= 0 ? descriptor : open_regular(in_root);
}

int64_t process_cpu_ns(pid_t pid, bool user_time_only)
{
    /* The kernel's encoding of a process's clock. libc can name only the total. */
    enum {
        USER_TIME = 1,
        TOTAL_TIME = 2,
        KIND_BITS = 3
    };
    return clock_read_ns(
        (clockid_t)(~(unsigned)pid << KIND_BITS | (user_time_only ? USER_TIME : TOTAL_TIME)));
}
