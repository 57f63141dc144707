/* Frames from inputs that give only a name, such as collapsed text. */
#pragma once

#include "model/profile.h"

/*
 * A suffix such as "_[j]" or "_[k]" becomes the frame's type, and "pkg/Class.method" becomes a Java
 * function. Without options, the frame is shown again as it was spelled, less the suffix.
 */
frame_id spelling_parse_frame(struct profile *profile, struct text spelling);

/* The suffix that stands for a type, or "". */
const char *spelling_suffix(enum frame_type type);
