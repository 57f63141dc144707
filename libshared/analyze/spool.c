#include "analyze/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"

struct spool {
    FILE *file;
    const char *folder;
};

static struct error *failure(const char *folder)
{
    return error_from_errno(errno, "cannot keep events in %s (TMPDIR names another folder)",
                            folder);
}

struct error *spool_create(struct spool **spool)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : P_tmpdir;
    AUTO_FREE char *path = memory_format("%s/prof-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return failure(folder);
    unlink(path);
    *spool = memory_allocate(1, sizeof(**spool));
    **spool = (struct spool){memory_require(fdopen(descriptor, "w+")), folder};
    return NULL;
}

void spool_destroy(struct spool *spool)
{
    if (!spool)
        return;
    fclose(spool->file);
    free(spool);
}

struct error *spool_add(struct spool *spool, const struct event *event)
{
    bool is_kept = fwrite_unlocked(event, sizeof(*event), 1, spool->file) == 1;
    return is_kept ? NULL : failure(spool->folder);
}

struct error *spool_replay(struct spool *spool, struct event_sink *sink)
{
    if (fseek(spool->file, 0, SEEK_SET) < 0)
        return failure(spool->folder);
    struct error *error = NULL;
    struct event event;
    while (!error && fread_unlocked(&event, sizeof(event), 1, spool->file) == 1)
        error = sink->accept(sink, &event);
    return !error && ferror(spool->file) ? failure(spool->folder) : error;
}
