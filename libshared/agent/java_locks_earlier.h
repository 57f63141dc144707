/*
 * The waits for Java's locks that began before the recording. No hook saw them begin, and none may
 * see them end, so the watcher looks at their threads until these move on.
 */
#pragma once

#include <stdint.h>

/* What such a wait of a JavaThread is filed under, so that it is not taken for a hook's own. */
static inline uintptr_t java_locks_earlier_key(uintptr_t thread)
{
    return thread + 1;
}

/* Makes the next review look through all threads. Call it once the hooks are on. */
void java_locks_seek_earlier(void);

/* For the watcher, while it is sampling. Returns when the next review is due. */
int64_t java_locks_review_earlier(int64_t now_ns);
