#include "target/rights.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "target/procfs.h"

/* All of this uses raw system calls, since libc's would change every thread. */

#define UNCHANGED (-1)

static uint64_t effective_id(struct text status, const char *name)
{
    struct text ids = procfs_field(status, name);
    procfs_take_number(&ids, 10);
    return procfs_take_number(&ids, 10);
}

bool rights_read(pid_t pid, struct rights *rights)
{
    AUTO_BUFFER buffer = {0};
    struct text status = procfs_read(pid, "status", &buffer);
    struct text capabilities = procfs_field(status, "CapEff:");
    if (capabilities.length == 0)
        return false;
    *rights = (struct rights){
        .uid = effective_id(status, "Uid:"),
        .gid = effective_id(status, "Gid:"),
        .capabilities = procfs_take_number(&capabilities, 16),
    };
    if (rights->capabilities && !procfs_shares_namespace(pid, "user"))
        rights->capabilities = 0;
    struct text groups = procfs_field(status, "Groups:");
    while (groups.length > 0 && rights->group_count < RIGHTS_MAX_GROUPS)
        rights->groups[rights->group_count++] = procfs_take_number(&groups, 10);
    return true;
}

struct capability_sets {
    struct __user_cap_header_struct header;
    struct __user_cap_data_struct halves[2];
};

static uint64_t read_capabilities(struct capability_sets *sets)
{
    *sets = (struct capability_sets){.header.version = _LINUX_CAPABILITY_VERSION_3};
    syscall(SYS_capget, &sets->header, sets->halves);
    return (uint64_t)sets->halves[1].effective << 32 | sets->halves[0].effective;
}

static bool set_capabilities(uint64_t wanted)
{
    struct capability_sets sets;
    if (read_capabilities(&sets) == wanted)
        return true;
    sets.halves[0].effective = (uint32_t)wanted;
    sets.halves[1].effective = wanted >> 32;
    return syscall(SYS_capset, &sets.header, sets.halves) == 0;
}

static bool assume_groups(const struct rights *rights, struct own_rights *own)
{
    own->group_count = getgroups(0, NULL);
    own->groups = memory_allocate(own->group_count + 1, sizeof(gid_t));
    getgroups(own->group_count, own->groups);
    if (syscall(SYS_setgroups, rights->group_count, rights->groups) == 0)
        return true;
    free(own->groups);
    own->groups = NULL;
    /* A user namespace may forbid the call, and then its processes all have the same groups. */
    return errno == EPERM;
}

bool rights_assume(const struct rights *rights, struct own_rights *own)
{
    struct capability_sets sets;
    *own = (struct own_rights){
        .uid = geteuid(), .gid = getegid(), .capabilities = read_capabilities(&sets)};
    /* One user's processes are not protected from each other. */
    if (own->uid == rights->uid && !(own->capabilities & ~rights->capabilities) &&
        (own->gid == rights->gid || !own->capabilities))
        return true;

    own->is_changed = true;
    if (assume_groups(rights, own) &&
        syscall(SYS_setresgid, UNCHANGED, rights->gid, UNCHANGED) == 0 &&
        syscall(SYS_setresuid, UNCHANGED, rights->uid, UNCHANGED) == 0 &&
        set_capabilities(own->capabilities & rights->capabilities))
        return true;
    rights_restore(own);
    return false;
}

void rights_restore(struct own_rights *own)
{
    if (!own->is_changed)
        return;
    int saved_errno = errno;
    syscall(SYS_setresuid, UNCHANGED, own->uid, UNCHANGED);
    set_capabilities(own->capabilities);
    syscall(SYS_setresgid, UNCHANGED, own->gid, UNCHANGED);
    if (own->groups)
        syscall(SYS_setgroups, own->group_count, own->groups);
    free(own->groups);
    *own = (struct own_rights){0};
    errno = saved_errno;
}
