/* One event of the flame graph page's data, as formats/html/data.h lays it out. */
#pragma once

#include "analyze/view.h"
#include "render/packer.h"

/* `thread_places` gives each thread id its index in the page's list. */
void html_event_pack(const struct view *view, const struct view_event *event,
                     const uint32_t *thread_places, struct packer *packer);
