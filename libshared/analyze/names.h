/* The names under which frames, classes and threads are shown. */
#pragma once

#include "analyze/options.h"
#include "model/event.h"

#define MARKER_NO_STACK "[no stack]"
#define UNKNOWN_THREAD_NAME "unknown thread"

struct names;

/* The profile must outlive the names. */
struct names *names_create(struct profile *profile, const struct naming_options *options);
void names_destroy(struct names *names);

static inline bool names_show_lines(const struct naming_options *options)
{
    return options->lines || options->bci;
}

string_id names_of_frame(struct names *names, frame_id id);

/* These two add no frame to the profile, so a writer may call them after the view is built. */
string_id names_of_function(struct names *names, function_id id);
string_id names_of_class(struct names *names, string_id class_name);

/* "[name tid=N]", or 0 for a thread of which nothing is known. */
string_id names_of_thread(struct profile *profile, thread_id id);

/* False for id 0, and for a thread of which only the process is known. */
bool names_is_known_thread(const struct profile *profile, thread_id id);

/*
 * A thread gets another id whenever it is renamed, and a virtual one with each carrier. These stay
 * the same: the first for a Java thread where that is known, and the second for the kernel's.
 */
uint64_t names_thread_key(const struct profile *profile, thread_id id);
uint64_t names_kernel_thread_key(const struct profile *profile, thread_id id);

/* Where spans are in use, a carrier has the Java id of each virtual thread that it runs in turn. */
bool names_may_be_carrier(const struct profile *profile, thread_id id);

/* The event's stack with a leaf that names a span's state, or the marker of a pause. */
stack_id names_shown_stack(struct profile *profile, const struct event *event);

/* True for the time that threads take to reach a safepoint, as against the time in it. */
bool names_is_safepoint_approach(const struct profile *profile, const struct event_type *type);

/* The frame that stands for an event's class: a function with a class and no name. */
frame_id names_class_frame(struct profile *profile, string_id class_name);
