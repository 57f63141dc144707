/* The stacks of an event as a page stores them. */
#pragma once

#include "analyze/view.h"

/* Stands for the frames that --minwidth left out, so that their callers' own cost stays true. */
#define MARKER_NARROW "[narrow frames]"

struct reshaped {
    struct view view; /* for its profile and names */
    struct view_event event;

    /* Stacks that change are copied, since other writers share the view's profile. */
    bool is_copy;
};

/*
 * Folds the frames below the minimum width. A reversed view is then turned back: the page reverses
 * stacks by itself, and needs them from the root to tell callers from callees.
 */
void reshape_for_page(const struct view *view, const struct view_event *event,
                      struct reshaped *reshaped);

#define AUTO_RESHAPED __attribute__((cleanup(reshaped_release))) struct reshaped
void reshaped_release(struct reshaped *reshaped);
