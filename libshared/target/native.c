#include "target/native.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "target/detour.h"
#include "target/image.h"
#include "target/patience.h"
#include "target/safe_point.h"
#include "target/seccomp.h"

#define ENTRY_NAME "prof_agent_attach"
#define SEARCH_SECONDS 3
#define MAX_REASON_SIZE 256
#define LOOKS_AT_A_THREAD 32
#define MICROSECONDS_BETWEEN_LOOKS 100

struct errand {
    const struct target *target;
    const char *path;
    const char *options;
    int *result;
    struct space space;
    const struct region *libc;
    struct detour_tools tools;
    uint64_t dlopen;
    uint64_t dlsym;
    uint64_t dlerror; /* 0 where libc has only its private entries */
};

struct error *native_check(const struct target *target)
{
    pid_t pid = target->pid;
    AUTO_BUFFER buffer = {0};
    struct text maps = procfs_read(pid, "maps", &buffer);
    if (text_contains(maps, "/ld-musl"))
        return error_create("process %d uses musl, and the agent is built for glibc; it can only "
                            "be sampled from outside, with -e cpu",
                            pid);
    if (!text_contains(maps, "/ld-"))
        return error_create("process %d is statically linked and cannot load the agent; it can "
                            "only be sampled from outside, with -e cpu",
                            pid);
    struct text status = procfs_read(pid, "status", &buffer);
    if (text_contains(procfs_field(status, "x86_Thread_features:"), "shstk"))
        return error_create("process %d has a shadow stack, so its threads cannot be borrowed to "
                            "load the agent; start it under prof-record",
                            pid);
    return NULL;
}

static uint64_t find_in(const struct space *space, const struct region *library, const char *name)
{
    return library ? image_find_function(space->memory, library->image_start, name).address : 0;
}

/* Before glibc 2.34 these are in libdl, and a program without that has only libc's private ones. */
static bool find_functions(struct errand *errand)
{
    const struct space *space = &errand->space;
    const struct region *libc =
        space_find_library(space, "libc.so.6") ?: space_find_library(space, "libc-2.");
    const struct region *loader =
        find_in(space, libc, "dlopen") ? libc : space_find_library(space, "libdl-2.");
    errand->libc = libc;
    errand->dlopen = find_in(space, loader, "dlopen") ?: find_in(space, libc, "__libc_dlopen_mode");
    errand->dlsym = find_in(space, loader, "dlsym") ?: find_in(space, libc, "__libc_dlsym");
    errand->dlerror = find_in(space, loader, "dlerror");
    return libc && errand->dlopen && errand->dlsym &&
           detour_find_tools(space, libc, &errand->tools);
}

static struct error *explain_failure(const struct errand *errand, int failure, const char *reason)
{
    pid_t pid = errand->target->pid;
    if (failure == ETIMEDOUT)
        return error_create("process %d hangs while it loads the agent, and will go on by itself "
                            "once it can; try again later",
                            pid);
    if (failure == ESRCH)
        return tracee_explain(pid, pid, failure);
    if (failure)
        return error_from_errno(failure, "process %d cannot make room for the agent", pid);
    return error_create("process %d did not load the agent: %s", pid,
                        *reason ? reason : "dlopen failed");
}

static struct error *send_thread(struct errand *errand, struct tracee *tracee)
{
    struct detour detour = {.tracee = tracee, .space = &errand->space, .tools = errand->tools};
    detour_begin(&detour);
    uint64_t library =
        detour_call(&detour, errand->dlopen, detour_string(&detour, errand->path), RTLD_NOW);
    uint64_t entry =
        library ? detour_call(&detour, errand->dlsym, library, detour_string(&detour, ENTRY_NAME))
                : 0;
    char reason[MAX_REASON_SIZE] = "";
    if (entry) {
        *errand->result =
            (int)detour_call(&detour, entry, detour_string(&detour, errand->options), 0);
    } else if (errand->dlerror) {
        off_t text = (off_t)detour_call(&detour, errand->dlerror, 0, 0);
        if (pread(errand->space.memory, reason, sizeof(reason) - 1, text) < 0)
            reason[0] = '\0';
    }
    int failure = detour_end(&detour);
    return failure || !entry ? explain_failure(errand, failure, reason) : NULL;
}

/* Sets `is_done` unless this thread cannot go now. */
static struct error *try_thread(struct errand *errand, pid_t tid, bool *is_done)
{
    struct procfs_stat stat;
    if (!procfs_read_stat(tid, &stat) || (stat.state != 'R' && stat.state != 'S'))
        return NULL;
    struct tracee tracee;
    int failure = tracee_stop(tid, &tracee);
    if (failure)
        return failure == ESRCH ? NULL : tracee_explain(errand->target->pid, tid, failure);

    struct error *error = seccomp_check(errand->target->pid, tid);
    *is_done = !error && !tracee.is_group_stopped && detour_has_room(&errand->space, &tracee) &&
               safe_point_reached(&errand->space, errand->libc, &tracee);
    if (*is_done)
        return send_thread(errand, &tracee);
    tracee_release(&tracee, errand->space.memory);
    return error;
}

/* The mappings are read anew in each round, since the process may be starting, or may exec. */
static struct error *try_threads(struct errand *errand, bool *is_done)
{
    struct error *error = target_check_running(errand->target);
    if (!error)
        error = space_open(errand->target, &errand->space);
    if (error)
        return error;
    AUTO_FREE pid_t *tids = NULL;
    size_t count = find_functions(errand) ? procfs_list_threads(errand->target->pid, &tids) : 0;
    for (size_t i = 0; i < count && !error && !*is_done; i++) {
        /* A busy thread is somewhere else each time. */
        for (int look = 0; look < LOOKS_AT_A_THREAD && !error && !*is_done; look++) {
            struct procfs_stat stat;
            if (look > 0 && (!procfs_read_stat(tids[i], &stat) || stat.state != 'R'))
                break;
            error = try_thread(errand, tids[i], is_done);
            usleep(*is_done ? 0 : MICROSECONDS_BETWEEN_LOOKS);
        }
    }
    space_close(&errand->space);
    return error;
}

static struct error *run_errand(void *context)
{
    struct errand *errand = context;
    AUTO_PATIENCE patience = patience_begin(SEARCH_SECONDS * NS_PER_SECOND);
    do {
        bool is_done = false;
        struct error *error = try_threads(errand, &is_done);
        if (error || is_done)
            return error;
    } while (patience_pause(&patience, -1));
    return error_create("no thread of process %d was seen clear of libc's locks in %d s, so the "
                        "agent was not loaded; try again, or start it under prof-record",
                        errand->target->pid, SEARCH_SECONDS);
}

struct error *native_load(const struct target *target, const char *path, const char *options,
                          int *result)
{
    struct errand errand = {.target = target, .path = path, .options = options, .result = result};
    AUTO_PATIENCE until_thread_is_back = patience_begin(0);
    return tracee_run_tracer(run_errand, &errand);
}
