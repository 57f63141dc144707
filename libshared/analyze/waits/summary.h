/* What a report says of waiting, whichever event it shows. */
#pragma once

#include "analyze/deadlocks.h"
#include "analyze/view.h"
#include "analyze/waits/locks.h"
#include "analyze/waits/threads.h"

struct pauses {
    struct view_pauses collections;
    struct view_pauses at_safepoints; /* the collections' pauses are among these */
    struct view_pauses to_safepoints; /* until the last thread had stopped */
};

struct wait_tally {
    struct profile *profile;
    struct lock_tally locks;
    struct thread_tally threads;
    struct deadlock_finder deadlocks;
    struct pauses pauses;
};

void wait_tally_init(struct wait_tally *tally, struct profile *profile);
void wait_tally_release(struct wait_tally *tally);

/* Takes any event. */
void wait_tally_add(struct wait_tally *tally, const struct event *event);

struct wait_summary {
    struct profile *profile;
    struct names *names;
    struct waited_lock *locks;
    size_t lock_count;
    struct blocked_thread *threads;
    size_t thread_count;
    struct endless_waits endless;
    struct pauses pauses;
};

/* For the events so far. The names must outlive the summary. */
struct wait_summary wait_summary_build(struct wait_tally *tally, struct names *names);
void wait_summary_release(struct wait_summary *summary);

/* Names as the options style them. Each is empty for id 0. */
struct text wait_summary_class(const struct wait_summary *summary, string_id class_name);
struct text wait_summary_function(const struct wait_summary *summary, function_id function);
struct text wait_summary_thread(const struct wait_summary *summary, thread_id thread);
