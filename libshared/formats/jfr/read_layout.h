/* Finds the records of a chunk, without trusting its header. */
#pragma once

#include "formats/jfr/read_source.h"

/* Offsets are in the chunk. A zeroed one is empty. */
struct jfr_layout {
    size_t end;          /* of the run of whole records */
    size_t metadata;     /* the last such record in the run, or 0 */
    bool ends_at_filler; /* our writer was about to put a segment there */
    uint32_t *checkpoints;
    size_t checkpoint_count;
    size_t checkpoint_capacity;
};

/* Walks the records from `start`, replacing what the layout held. */
void jfr_layout_find(struct jfr_layout *layout, struct jfr_source *source, struct text chunk,
                     size_t start);

/* Adds the checkpoints that lie past damage, by the links from the chunk's last one. */
void jfr_layout_follow_links(struct jfr_layout *layout, struct text chunk, uint64_t last);

void jfr_layout_release(struct jfr_layout *layout);

/* Returns the offset of the first chunk header from `start` on, or the length. */
size_t jfr_find_header(struct text bytes, size_t start);
