/* Files for unit tests, in a temporary folder that is removed at exit. */
#pragma once

#include "base/text.h"

/* Makes the folder the current one. */
void scratch_enter(void);

void scratch_write(const char *path, struct text content);

/* Free the result. */
char *scratch_read(const char *path);
