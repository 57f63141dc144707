/*
 * Keeps tables that are slow to make and that most launches need, in the user's cache folder. An
 * entry is named by a build-id, so it never goes stale. Without a usable folder nothing is kept.
 */
#pragma once

#include "base/text.h"

/* Returns a private, writable mapping of the entry, for munmap(); or NULL. */
void *cache_map(struct text build_id, const char *kind, size_t *size);

/* Ask first for an entry that any program can cause, so that none can fill the disk. */
bool cache_has_room(void);

void cache_store(struct text build_id, const char *kind, struct text content);
