/*
 * Lets one thread act with the rights of another process, while our other threads keep ours. Our
 * real and saved ids stay, so that process can neither signal nor trace us meanwhile.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Groups past this are left out, which only takes rights away. */
#define RIGHTS_MAX_GROUPS 64

struct rights {
    uid_t uid;
    gid_t gid;
    gid_t groups[RIGHTS_MAX_GROUPS];
    int group_count;
    uint64_t capabilities; /* those that count in our user namespace */
};

/* Returns false if the process is gone. */
bool rights_read(pid_t pid, struct rights *rights);

/* What rights_assume() changed. */
struct own_rights {
    uid_t uid;
    gid_t gid;
    gid_t *groups; /* NULL if they were left alone */
    int group_count;
    uint64_t capabilities;
    bool is_changed;
};

/* Returns false, with nothing changed and errno set, if we may not. */
bool rights_assume(const struct rights *rights, struct own_rights *own);

/* Keeps errno. */
void rights_restore(struct own_rights *own);
