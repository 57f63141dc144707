/*
 * A JVM opens /tmp/.java_pidN when it gets SIGQUIT and finds a file named .attach_pidN. The same
 * signal kills a JVM that has no handler for it, and makes one that will not open the socket print
 * its threads into the program's output. So we send it once, and only when all looks well.
 */
#include "target/jvm_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "target/jvm_facts.h"
#include "target/patience.h"
#include "target/procfs.h"
#include "target/root.h"

#define STARTING_SECONDS 3
#define OPENING_SECONDS 5
/* Earlier ones may never open a second socket. */
#define FIRST_RELEASE_TO_REOPEN 11

struct approach {
    const struct target *target;
    struct root root;
    char *socket_path;
    int socket;
    pid_t impostor; /* who listens there instead, or -1 if we cannot see it */
};

/* JDK 8 admits only its own user and group, and a later one does not know root from outside. */
static int connect_as_target(const struct root *root, int found)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", found);
    struct own_rights own;
    if (!rights_assume(&root->rights, &own))
        return -1;
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof(address)) != 0) {
        close(connection);
        connection = -1;
    }
    rights_restore(&own);
    return connection;
}

/* On failure errno is EAGAIN if the JVM has a queue of callers that it does not serve. */
static bool try_connect(struct approach *approach)
{
    int found = root_find(&approach->root, approach->socket_path);
    if (found < 0)
        return false;
    int connection = connect_as_target(&approach->root, found);
    close(found);
    if (connection < 0)
        return false;

    struct ucred peer = {0};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
    if (peer.pid == approach->target->pid) {
        approach->socket = connection;
        return true;
    }
    approach->impostor = peer.pid ? peer.pid : -1;
    close(connection);
    errno = EADDRINUSE;
    return false;
}

struct error *jvm_socket_explain_silence(const struct target *target, int seconds)
{
    struct error *error = target_check_running(target);
    if (error)
        return error;
    if (patience_is_interrupted())
        return error_create("interrupted while waiting for JVM %d", target->pid);
    return error_create("JVM %d has not answered in %d s, so it hangs, is frozen or is in a long "
                        "pause; try again later",
                        target->pid, seconds);
}

/* The kernel still lists a socket whose file is gone, by the name that it was bound to. */
static bool has_lost_socket(const struct approach *approach)
{
    AUTO_BUFFER buffer = {0};
    AUTO_FREE char *ending = memory_format(" %s.tmp\n", approach->socket_path);
    return text_contains(procfs_read(approach->target->pid, "net/unix", &buffer), ending);
}

static struct error *refuse_lost_socket(const struct approach *approach)
{
    return error_create("the attach socket %s of JVM %d was deleted, and this JVM cannot open "
                        "another; restart it, and keep cleaners of /tmp away from .java_pid*",
                        approach->socket_path, approach->target->pid);
}

static bool catches_quit(pid_t pid)
{
    AUTO_BUFFER buffer = {0};
    return procfs_has_signal(procfs_read(pid, "status", &buffer), "SigCgt:", SIGQUIT);
}

/* Newer JVMs catch the signal early, and drop it until this thread runs. 8 may name no thread. */
static bool lacks_signal_thread(pid_t pid)
{
    AUTO_FREE pid_t *tids = NULL;
    size_t count = procfs_list_threads(pid, &tids);
    bool names_threads = false;
    AUTO_BUFFER buffer = {0};
    for (size_t i = 0; i < count; i++) {
        struct text name = procfs_read(tids[i], "comm", &buffer);
        if (text_starts_with(name, "Signal Dispatch"))
            return false;
        names_threads |= text_starts_with(name, "VM Thread");
    }
    return names_threads ||
           !text_contains(procfs_read(pid, "maps", &buffer), "/amd64/server/libjvm.so");
}

/* Returns when the JVM can take the signal, or has opened its socket unasked. */
static struct error *await_readiness(struct approach *approach)
{
    const struct target *target = approach->target;
    AUTO_PATIENCE patience = patience_begin(STARTING_SECONDS * NS_PER_SECOND);
    struct jvm_facts facts;
    do {
        struct error *error = target_check_running(target);
        if (error || try_connect(approach))
            return error;
        if (errno == EAGAIN)
            continue;
        if (approach->impostor)
            return error_create("another process listens on %s, the attach socket of JVM %d; give "
                                "each container a /tmp of its own",
                                approach->socket_path, target->pid);
        facts = jvm_read_facts(target);
        if (facts.forbids_attach)
            return error_create("JVM %d has attach disabled; restart it without "
                                "-XX:+DisableAttachMechanism, or under prof-record",
                                target->pid);
        if (facts.is_starting)
            continue;
        bool can_reopen = facts.release == 0 || facts.release >= FIRST_RELEASE_TO_REOPEN;
        if ((facts.reduces_signals || !can_reopen) && has_lost_socket(approach))
            return try_connect(approach) ? NULL : refuse_lost_socket(approach);
        if (!facts.reduces_signals && catches_quit(target->pid) &&
            !lacks_signal_thread(target->pid))
            return NULL;
    } while (patience_pause(&patience, -1));

    if (patience_is_interrupted())
        return jvm_socket_explain_silence(target, STARTING_SECONDS);
    if (has_lost_socket(approach))
        return try_connect(approach) || errno != EAGAIN
                   ? refuse_lost_socket(approach)
                   : jvm_socket_explain_silence(target, STARTING_SECONDS);
    return error_create("JVM %d is still starting, or neither handles SIGQUIT nor has an attach "
                        "socket; try again once it runs, or start it under prof-record",
                        target->pid);
}

/* By a descriptor where the kernel has them, so that a reused pid gets no signal. */
static struct error *send_quit(const struct target *target)
{
    int process = (int)syscall(SYS_pidfd_open, target->pid, 0);
    struct error *error = target_check_running(target);
    if (!error && (process >= 0 ? syscall(SYS_pidfd_send_signal, process, SIGQUIT, NULL, 0)
                                : kill(target->pid, SIGQUIT)) != 0)
        error = error_from_errno(errno, "cannot signal JVM %d; run as its user", target->pid);
    if (process >= 0)
        close(process);
    return error;
}

/* A request that is there already may be another tool's. The JVM heeds only its own user's. */
static bool is_honoured(const struct target *target, const struct guest_file *request)
{
    struct stat status;
    return fstatat(request->folder, request->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status.st_mode) && status.st_uid == target->uid;
}

static struct error *explain_no_request(const struct target *target, const char *path, int number)
{
    if (number == EEXIST)
        return error_create("%s of JVM %d is not a file of that JVM's user; remove it", path,
                            target->pid);
    return error_create("JVM %d cannot write to its /tmp (%s), where its attach socket must be; "
                        "mount a writable one",
                        target->pid, strerror(number));
}

static struct error *ask_for_socket(struct approach *approach)
{
    const struct target *target = approach->target;
    AUTO_PATIENCE patience = patience_begin(OPENING_SECONDS * NS_PER_SECOND);
    /* The JVM looks in its working folder too, but it needs /tmp for the socket anyway. */
    AUTO_FREE char *name = memory_format(".attach_pid%d", target->inner_pid);
    struct guest_file request;
    root_place_in(root_find(&approach->root, "/tmp"), "/tmp", name, &request);
    int created = request.folder < 0 ? -1 : root_create(&approach->root, &request);
    if (created < 0 && (errno != EEXIST || !is_honoured(target, &request))) {
        struct error *error = explain_no_request(target, request.path, errno);
        root_forget(&request);
        return error;
    }
    if (created >= 0)
        close(created);

    struct error *error = send_quit(target);
    while (!error && !try_connect(approach)) {
        if (!patience_pause(&patience, -1) || !target_is_alive(target))
            error = has_lost_socket(approach) ? refuse_lost_socket(approach)
                                              : jvm_socket_explain_silence(target, OPENING_SECONDS);
    }
    if (created >= 0)
        root_remove(&approach->root, &request);
    root_forget(&request);
    return error;
}

struct error *jvm_socket_connect(const struct target *target, int *socket)
{
    AUTO_FREE char *path = memory_format("/tmp/.java_pid%d", target->inner_pid);
    struct approach approach = {.target = target, .socket_path = path, .socket = -1};
    root_open(target->pid, &approach.root);
    struct error *error = await_readiness(&approach);
    if (!error && approach.socket < 0)
        error = ask_for_socket(&approach);
    if (error && approach.socket >= 0)
        close(approach.socket);
    root_close(&approach.root);
    *socket = approach.socket;
    return error;
}
