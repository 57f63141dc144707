/*
 * What a writer receives: the selected events, summed by stack and thread. Every transformation is
 * already in the stacks: the roots for time, command and thread, the class as a leaf, "[no stack]",
 * --skip, --callers and --reverse. They are ordinary stacks of the profile, so a frame still has
 * its function, module, line and type. Frames that differ may share a name; call_tree.h merges
 * them.
 */
#pragma once

#include "model/profile.h"

struct view_row {
    stack_id stack; /* never STACK_NONE */
    thread_id thread;
    double samples;
    double weight;   /* in the event's unit */
    double baseline; /* the earlier amount, in a comparison */
};

struct view_event {
    string_id name; /* for people: "cpu", "alloc", "cycles:u", "jdk.JavaExceptionThrow" */
    enum event_family family;
    enum unit unit;        /* of `weight` */
    bool shows_samples;    /* the amount to show is `samples`; otherwise it is `weight` */
    bool is_comparison;    /* rows have a baseline, and graphs show the difference */
    struct view_row *rows; /* one for each stack and thread, in a reproducible order */
    size_t row_count;
    double samples; /* the sums of the rows */
    double weight;
    double baseline;
};

/* What the user asked of a writer, beyond the content. */
struct view_style {
    const char *title;     /* or NULL */
    const char *highlight; /* a regular expression, known to compile; or NULL */
    double minimum_width;  /* percent; negative leaves it to the writer */
    bool inverted;         /* the root is at the top */
};

struct view {
    struct profile *profile;
    /*
     * The first is the one to show, and is there even with no rows. The others are the input's
     * remaining events; there are none after -e.
     */
    struct view_event *events;
    size_t event_count;
    string_id *frame_names; /* by frame id; see view_frame_name() */
    bool is_reversed;       /* the stacks already run from the leaf to the root */
    struct view_style style;
};

/*
 * The name as the options style it: "java/lang/Thread.run", "main:12". It has a suffix such as
 * "_[j]" only after --ann; collapsed text adds the kernel's "_[k]" by itself.
 */
static inline struct text view_frame_name(const struct view *view, frame_id frame)
{
    return profile_text(view->profile, view->frame_names[frame]);
}

static inline double view_row_amount(const struct view_event *event, const struct view_row *row)
{
    return event->shows_samples ? row->samples : row->weight;
}

static inline double view_event_amount(const struct view_event *event)
{
    return event->shows_samples ? event->samples : event->weight;
}

/* The unit of the two amounts above. */
static inline enum unit view_event_unit(const struct view_event *event)
{
    return event->shows_samples ? UNIT_COUNT : event->unit;
}
