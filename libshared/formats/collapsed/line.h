/* The syntax of one line of collapsed text. */
#pragma once

#include "base/text.h"

enum collapsed_line {
    COLLAPSED_STACK,
    COLLAPSED_BLANK, /* or a comment */
    COLLAPSED_NO_COUNT,
};

/* For a stack, takes the count off and leaves the frames in `line`. */
enum collapsed_line collapsed_classify(struct text *line, double *count);

/* Takes a last word that is a number off `text`, with the blanks before it. */
bool collapsed_take_count(struct text *text, double *count);

/* True if the lines at the start of an input are mostly stacks. */
bool collapsed_recognises(struct text head);

/* True if they are all blank or comments. */
bool collapsed_is_blank(struct text head);
