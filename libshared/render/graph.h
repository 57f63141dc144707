/* The call tree of one event, with what a flame graph needs to colour it. */
#pragma once

#include "analyze/call_tree.h"
#include "formats/html/data.h"

struct graph {
    struct call_tree tree;
    double *before; /* by node: the totals of the baseline; NULL unless it is a comparison */
    uint8_t *kinds; /* by node: the kind that has most of its width */
    /* By kind, then node: the share of a kind that is not the main one. NULL where never needed. */
    uint8_t *percents[KIND_COUNT];
};

void graph_build(const struct view *view, const struct view_event *event, struct graph *graph);

#define AUTO_GRAPH __attribute__((cleanup(graph_release))) struct graph
void graph_release(struct graph *graph);

/* In a comparison both sides count, so that a frame which vanished is still there to see. */
static inline double graph_width(const struct graph *graph, uint32_t node)
{
    return graph->tree.nodes[node].total + (graph->before ? graph->before[node] : 0);
}
