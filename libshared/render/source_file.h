/* Finds and reads the source of a function. */
#pragma once

#include "base/input.h"
#include "base/string_list.h"
#include "model/profile.h"

/* The path as the profile gives it; for Java, below the source root. May be "". Free it. */
char *source_file_path(const struct profile *profile, const struct function *function);

/*
 * Tries ever shorter ends of the path below each folder, then the path itself, and then the current
 * folder. Returns NULL if there is no such file.
 */
struct input *source_file_open(const char *path, const struct string_list *folders);
