/* Opens files for a binary whose owner is not trusted, and who chooses the paths. */
#pragma once

struct file_source {
    /* Returns the descriptor of a regular file, or -1. */
    int (*open)(const struct file_source *source, const char *path);
    void (*destroy)(struct file_source *source);
};
