#include "scratch.h"

#include <err.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"

static char folder[] = P_tmpdir "/prof-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

void scratch_enter(void)
{
    if (!mkdtemp(folder) || chdir(folder) < 0)
        err(EXIT_FAILURE, "%s", folder);
    atexit(remove_folder);
}

void scratch_write(const char *path, struct text content)
{
    FILE *file = fopen(path, "w");
    if (!file || fwrite(content.data, 1, content.length, file) != content.length || fclose(file))
        err(EXIT_FAILURE, "%s", path);
}

char *scratch_read(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    struct buffer content = {0};
    for (int byte; (byte = getc(file)) != EOF;)
        buffer_append_byte(&content, byte);
    fclose(file);
    buffer_text(&content);
    return content.data;
}
