#include "symbols/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "symbols/build_id.h"

#define KEPT_FOR_SECONDS (30 * 24 * 3600)
#define ROOM (128 << 20)

/* Takes over `parent`. Under sudo HOME may be someone else's, who must not feed us or be fed. */
static int enter_own_folder(int parent, const char *name, bool creates)
{
    if (parent == -1)
        return -1;
    if (creates)
        mkdirat(parent, name, S_IRWXU);
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent != AT_FDCWD)
        close(parent);
    struct stat status;
    if (folder >= 0 &&
        (fstat(folder, &status) < 0 || status.st_uid != geteuid() || (status.st_mode & S_IWOTH))) {
        close(folder);
        return -1;
    }
    return folder;
}

static int open_folder(bool creates)
{
    const char *chosen = getenv("XDG_CACHE_HOME");
    int parent = chosen && chosen[0] == '/'
                     ? enter_own_folder(AT_FDCWD, chosen, false)
                     : enter_own_folder(enter_own_folder(AT_FDCWD, getenv("HOME") ?: "", false),
                                        ".cache", creates);
    return enter_own_folder(parent, "prof", creates);
}

static char *entry_name(struct text build_id, const char *kind)
{
    AUTO_FREE char *digits = build_id_format(build_id);
    return memory_format("%s.%s", digits, kind);
}

void *cache_map(struct text build_id, const char *kind, size_t *size)
{
    int folder = build_id.length > 0 ? open_folder(false) : -1;
    if (folder < 0)
        return NULL;
    AUTO_FREE char *name = entry_name(build_id, kind);
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(folder);
    if (file < 0)
        return NULL;
    /* Entries are replaced and never rewritten, so the mapping stays whole. */
    void *bytes = MAP_FAILED;
    struct stat status;
    if (fstat(file, &status) == 0 && status.st_uid == geteuid()) {
        *size = status.st_size;
        bytes = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    }
    close(file);
    return bytes == MAP_FAILED ? NULL : bytes;
}

/* Takes over `folder`. Returns the size of the entries that stay. */
static uint64_t remove_old_entries(int folder)
{
    uint64_t size = 0;
    DIR *listing = memory_require(fdopendir(folder));
    for (struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        if (fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
            !S_ISREG(status.st_mode))
            continue;
        if (status.st_mtime < time(NULL) - KEPT_FOR_SECONDS)
            unlinkat(folder, entry->d_name, 0);
        else
            size += status.st_size;
    }
    closedir(listing);
    return size;
}

bool cache_has_room(void)
{
    int folder = open_folder(true);
    if (folder < 0)
        return false;
    bool is_writable = faccessat(folder, ".", W_OK, AT_EACCESS) == 0;
    return remove_old_entries(folder) < ROOM && is_writable;
}

void cache_store(struct text build_id, const char *kind, struct text content)
{
    /* Past this limit a write would raise SIGXFSZ. */
    struct rlimit limit;
    bool fits = getrlimit(RLIMIT_FSIZE, &limit) == 0 && content.length <= limit.rlim_cur;
    int folder = fits && build_id.length > 0 ? open_folder(true) : -1;
    if (folder < 0)
        return;
    AUTO_FREE char *name = entry_name(build_id, kind);
    AUTO_FREE char *draft = memory_format("%s.%d", name, getpid());
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        bool is_whole = write(file, content.data, content.length) == (ssize_t)content.length;
        if (close(file) < 0 || !is_whole || renameat(folder, draft, folder, name) < 0)
            unlinkat(folder, draft, 0);
    }
    remove_old_entries(folder);
}
