#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/temporary.h"

#define COPY_SIZE (1 << 30)

struct error *spool_make_folder(char **folder)
{
    *folder = memory_format("%s/prof-XXXXXX", temporary_folder());
    return mkdtemp(*folder) ? NULL : temporary_error("the samples");
}

struct error *spool_open(struct spool *spool, struct session *session)
{
    AUTO_FREE char *folder = NULL;
    struct error *error = spool_make_folder(&folder);
    if (error)
        return error;
    free(spool->path);
    spool->path = memory_format("%s/samples.jfr", folder);
    spool->options.outputs.count = 0;
    string_list_add(&spool->options.outputs, spool->path);

    /* The first flush gives the file its name. We take that away, and both sides keep it open. */
    error = session_add_report(session, &spool->options, "jfr");
    if (!error)
        error = report_flush(session->reports[session->report_count - 1]);
    if (!error && (spool->current = open(spool->path, O_RDONLY | O_CLOEXEC)) < 0)
        error = temporary_error("the samples");
    unlink(spool->path);
    rmdir(folder);
    return error;
}

void spool_close(struct spool *spool)
{
    if (spool->earlier >= 0)
        close(spool->earlier);
    if (spool->current >= 0)
        close(spool->current);
    spool->earlier = spool->current = -1;
}

static bool append(int destination, int source)
{
    off_t offset = 0;
    ssize_t copied = source < 0 ? 0 : 1;
    while (copied > 0)
        copied = sendfile(destination, source, &offset, COPY_SIZE);
    return copied == 0;
}

struct error *spool_copy(const struct spool *spool, int destination)
{
    if (append(destination, spool->earlier) && append(destination, spool->current))
        return NULL;
    return error_from_errno(errno, "cannot copy the samples");
}

struct error *spool_snapshot(const struct spool *spool, int *snapshot)
{
    *snapshot = temporary_file_open();
    if (*snapshot < 0)
        return temporary_error("the samples");
    struct error *error = spool_copy(spool, *snapshot);
    if (error || lseek(*snapshot, 0, SEEK_SET) != 0) {
        close(*snapshot);
        *snapshot = -1;
    }
    return error;
}

struct error *spool_extend(void *snapshot, int file)
{
    int destination = *(int *)snapshot;
    if (lseek(destination, 0, SEEK_END) < 0 || !append(destination, file) ||
        lseek(destination, 0, SEEK_SET) != 0)
        return error_from_errno(errno, "cannot copy the JDK's events");
    return NULL;
}
