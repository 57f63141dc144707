/* Finds the data in a page, and takes off its base64 and gzip. */
#pragma once

#include "base/buffer.h"
#include "base/input.h"

/* Some fifty million nodes, which is more than a browser opens. */
#define PAGE_MAX_DATA (256 << 20)

/*
 * A page that is cut gives the data before that place, and a call to message_damage(). One that is
 * damaged is an error: gzip notices only at the end, so no part is known to be whole.
 */
struct error *html_extract(struct input *input, struct buffer *data, bool *is_whole);
