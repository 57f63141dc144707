/* One event of the flame graph page's data, as formats/html/data.h lays it out. */
#pragma once

#include "analyze/view.h"
#include "base/pattern.h"
#include "render/graph.h"
#include "render/packer.h"

struct html_page {
    const struct view *view;
    struct pattern *highlight; /* or NULL */
};

/* `thread_places` gives each thread id its index in the page's list. */
void html_event_pack(const struct html_page *page, const struct view_event *event,
                     const uint32_t *thread_places, struct packer *packer);

/* The names and the tree alone, which the heat page has too. */
void html_pack_graph(const struct view *view, const struct graph *graph, struct pattern *highlight,
                     struct packer *packer);
