/* The names under which frames, classes and threads are shown. */
#pragma once

#include "analyze/options.h"
#include "model/profile.h"

#define MARKER_NO_STACK "[no stack]"

struct names;

/* The profile must outlive the names. */
struct names *names_create(struct profile *profile, const struct naming_options *options);
void names_destroy(struct names *names);

string_id names_of_frame(struct names *names, frame_id id);

/* "[name tid=N]", or 0 for a thread of which nothing is known. */
string_id names_of_thread(struct profile *profile, thread_id id);

/* The frame that stands for an event's class: a function with a class and no name. */
frame_id names_class_frame(struct profile *profile, string_id class_name);
