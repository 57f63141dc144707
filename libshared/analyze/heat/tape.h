/*
 * Keeps events that have times, in about ten bytes each, to be read several times over. Beyond
 * 16 MB they go to a nameless file in TMPDIR.
 */
#pragma once

#include "model/event.h"

struct tape;

typedef void tape_visitor(void *context, const struct event *event);

struct tape *tape_create(void);
void tape_destroy(struct tape *tape);

struct error *tape_add(struct tape *tape, const struct event *event);

/* Visits every event in the order of arrival. A failure is kept for tape_take_error(). */
void tape_play(struct tape *tape, tape_visitor *visit, void *context);
struct error *tape_take_error(struct tape *tape);
