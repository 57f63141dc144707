/* Adds to a recording that must be valid to the JDK's tools whenever its writer is killed. */
#pragma once

#include "base/output.h"
#include "formats/jfr/format.h"

/* Pads a segment that goes at the end of the file, so that the next can be added safely too. */
void jfr_pad_segment(const struct output *output, struct buffer *segment);

/*
 * Appends a padded segment. `before` is the header at `chunk_offset` as it stands, and has a size
 * of 0 if the segment begins a chunk. A failure is left for output_flush(), and the file as it was.
 */
void jfr_append_safely(struct output *output, struct text segment, uint64_t chunk_offset,
                       const struct jfr_header *before, const struct jfr_header *after);

void jfr_rewrite_header(struct output *output, uint64_t offset, const struct jfr_header *header);
