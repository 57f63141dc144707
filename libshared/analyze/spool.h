/* Holds events in a temporary file, for choices that depend on the whole input. */
#pragma once

#include "model/event.h"

struct spool;

/* The file is in TMPDIR, and has no name. */
struct error *spool_create(struct spool **spool);
void spool_destroy(struct spool *spool);

struct error *spool_add(struct spool *spool, const struct event *event);

/* Sends every event in the order of arrival. It may be called again. */
struct error *spool_replay(struct spool *spool, struct event_sink *sink);
