#include "render/html_event.h"

#include <stdlib.h>

#include "analyze/compare/advice.h"
#include "analyze/trust.h"
#include "analyze/waits/summary.h"
#include "base/map.h"
#include "base/memory.h"
#include "render/diff/page.h"
#include "render/graph.h"
#include "render/reshape.h"

static size_t index_in(const uint32_t *table, size_t length, uint32_t value)
{
    for (size_t i = 0; i < length; i++) {
        if (table[i] == value)
            return i;
    }
    return 0;
}

static void pack_heading(const struct view *view, const struct view_event *event,
                         struct packer *packer)
{
    pack_text(packer, profile_text(view->profile, event->name));
    pack_number(packer, index_in(PAGE_FAMILIES, ARRAY_LENGTH(PAGE_FAMILIES), event->family));
    enum unit unit = event->has_counterpart ? UNIT_BYTES : event->unit;
    pack_number(packer, index_in(PAGE_UNITS, ARRAY_LENGTH(PAGE_UNITS), unit));
    pack_number(packer, (event->shows_samples ? PAGE_EVENT_SHOWS_SAMPLES : 0) |
                            (event->is_comparison ? PAGE_EVENT_IS_COMPARISON : 0) |
                            (event->counts_objects ? PAGE_EVENT_SHOWS_OBJECTS : 0) |
                            (event->has_counterpart ? PAGE_EVENT_HAS_OBJECTS : 0) |
                            (view->comparison ? PAGE_EVENT_HAS_NOISE : 0));
}

/* A line for each. */
static void append_deadlocks(struct buffer *out, const struct wait_summary *summary)
{
    const struct endless_wait *waits = summary->endless.waits;
    for (size_t i = 0; i < summary->endless.count && waits[i].deadlock; i++) {
        if (i == 0 || waits[i].deadlock != waits[i - 1].deadlock)
            buffer_append_string(out, "Deadlock: ");
        endless_wait_describe(&waits[i], summary->profile, summary->names, out);
        bool goes_on = i + 1 < summary->endless.count && waits[i + 1].deadlock == waits[i].deadlock;
        buffer_append_string(out, goes_on ? "; " : ".\n");
    }
}

static void pack_quality(const struct view *view, const struct view_event *event,
                         struct packer *packer)
{
    const struct view_quality *quality = &event->quality;
    const double amounts[PAGE_QUALITY_AMOUNTS] = {
        event->samples,     view_event_amount(event), quality->incomplete,
        quality->truncated, quality->without_stack,   quality->unnamed,
    };
    for (size_t i = 0; i < PAGE_QUALITY_AMOUNTS; i++)
        pack_amount(packer, amounts[i]);

    struct view_event only = *event;
    struct view of_event = *view;
    of_event.events = &only;
    AUTO_BUFFER doubts = {0};
    if (view->waits)
        append_deadlocks(&doubts, view->waits);
    if (view->comparison)
        advice_describe(view->comparison, &doubts);
    else
        trust_describe(&of_event, &doubts);
    pack_text(packer, buffer_text(&doubts));
}

static void pack_name_columns(const struct view *view, const frame_id *frames, size_t count,
                              struct pattern *highlight, struct packer *packer)
{
    pack_number(packer, count);
    for (size_t i = 0; i < count; i++) {
        bool matches = highlight && pattern_matches(highlight, view_frame_name(view, frames[i]));
        pack_number(packer, (view_frame_is_kernel(view, frames[i]) ? PAGE_NAME_IS_KERNEL : 0) |
                                (matches ? PAGE_NAME_IS_HIGHLIGHTED : 0));
    }
    for (size_t i = 0; i < count; i++)
        pack_number(packer, view_frame_name(view, frames[i]).length);
    for (size_t i = 0; i < count; i++) {
        struct text name = view_frame_name(view, frames[i]);
        pack_bytes(packer, name.data, name.length);
    }
}

/* Lists the names of the tree's frames, and returns their places by frame id. */
static uint32_t *pack_names(const struct view *view, const struct call_tree *tree,
                            struct pattern *highlight, struct packer *packer)
{
    size_t frame_count = view->profile->frames.count;
    AUTO_FREE frame_id *frames = memory_allocate(frame_count, sizeof(*frames));
    AUTO_FREE uint32_t *place_of_rank = memory_allocate(frame_count, sizeof(*place_of_rank));
    for (size_t node = 1; node < tree->count; node++) {
        frame_id frame = tree->nodes[node].frame;
        frames[tree->rank_of_frame[frame]] = frame;
        place_of_rank[tree->rank_of_frame[frame]] = 1;
    }
    size_t name_count = 0;
    for (size_t rank = 0; rank < frame_count; rank++) {
        if (place_of_rank[rank]) {
            frames[name_count] = frames[rank];
            place_of_rank[rank] = ++name_count;
        }
    }
    uint32_t *places = memory_allocate(frame_count, sizeof(*places));
    for (frame_id frame = 0; frame < frame_count; frame++)
        places[frame] = place_of_rank[tree->rank_of_frame[frame]];

    pack_name_columns(view, frames, name_count, highlight, packer);
    return places;
}

static void pack_tree(const struct graph *graph, const uint32_t *name_places, struct packer *packer)
{
    const struct call_node *nodes = graph->tree.nodes;
    size_t count = graph->tree.count;
    pack_number(packer, count);
    for (size_t node = 1; node < count; node++)
        pack_number(packer, nodes[node - 1].depth + 1 - nodes[node].depth);
    for (size_t node = 1; node < count; node++)
        pack_number(packer, name_places[nodes[node].frame]);
    pack_bytes(packer, graph->kinds, count);

    size_t mix_count = 0;
    for (enum frame_kind kind = 0; kind < KIND_COUNT; kind++)
        mix_count += graph->percents[kind] != NULL;
    pack_number(packer, mix_count);
    for (enum frame_kind kind = 0; kind < KIND_COUNT; kind++) {
        if (graph->percents[kind]) {
            pack_number(packer, kind);
            pack_bytes(packer, graph->percents[kind], count);
        }
    }
}

void html_pack_graph(const struct view *view, const struct graph *graph, struct pattern *highlight,
                     struct packer *packer)
{
    AUTO_FREE uint32_t *name_places = pack_names(view, &graph->tree, highlight, packer);
    pack_tree(graph, name_places, packer);
}

/* Stacks that differ only in lines or frame types share a node, so their rows become one. */
struct page_row {
    uint32_t node;
    uint32_t thread;
    double samples;
    double weight;
    double baseline;
    double objects;
};

static size_t merge_rows(const struct view_event *event, const struct call_tree *tree,
                         const uint32_t *thread_places, struct page_row *merged,
                         uint32_t *row_places)
{
    AUTO_MAP places = {0};
    map_reserve(&places, event->row_count);
    /* A pass of its own lets these cache misses overlap. */
    AUTO_FREE uint32_t *nodes = memory_allocate(event->row_count, sizeof(*nodes));
    for (size_t i = 0; i < event->row_count; i++)
        nodes[i] = tree->node_of_stack[event->rows[i].stack];

    size_t count = 0;
    for (const struct view_row *row = event->rows; row < event->rows + event->row_count; row++) {
        uint32_t node = nodes[row - event->rows];
        uint32_t thread = thread_places[row->thread];
        uint64_t *place = map_insert(&places, (uint64_t)thread << 32 | node);
        if (*place == 0) {
            merged[count] = (struct page_row){.node = node, .thread = thread};
            *place = ++count;
        }
        row_places[row - event->rows] = *place - 1;
        struct page_row *sum = &merged[*place - 1];
        sum->samples += row->samples;
        bool is_swapped = event->has_counterpart && event->counts_objects;
        sum->weight += is_swapped ? row->counterpart : row->weight;
        sum->objects += is_swapped ? row->weight : row->counterpart;
        sum->baseline += row->baseline;
    }
    return count;
}

/* Returns the number of the page's rows, and sets the place among them of each of the event's. */
static size_t pack_rows(const struct view_event *event, const struct call_tree *tree,
                        const uint32_t *thread_places, uint32_t *row_places, struct packer *packer)
{
    AUTO_FREE struct page_row *rows = memory_allocate_resident(event->row_count + 1, sizeof(*rows));
    size_t count = merge_rows(event, tree, thread_places, rows, row_places);
    pack_number(packer, count);
    int64_t previous = 0;
    for (const struct page_row *row = rows; row < rows + count; row++) {
        pack_signed(packer, row->node - previous);
        previous = row->node;
        pack_number(packer, row->thread);
        pack_amount(packer, row->samples);
        pack_amount(packer, row->weight);
        if (event->is_comparison)
            pack_amount(packer, row->baseline);
        if (event->has_counterpart)
            pack_amount(packer, row->objects);
    }
    return count;
}

void html_event_pack(const struct html_page *page, const struct view_event *event,
                     const uint32_t *thread_places, struct packer *packer)
{
    const struct view *view = page->view;
    pack_heading(view, event, packer);
    pack_quality(view, event, packer);

    AUTO_RESHAPED reshaped;
    reshape_for_page(view, event, &reshaped);
    AUTO_GRAPH graph;
    graph_build(&reshaped.view, &reshaped.event, &graph);
    html_pack_graph(&reshaped.view, &graph, page->highlight, packer);
    AUTO_FREE uint32_t *row_places = memory_allocate(event->row_count, sizeof(*row_places));
    size_t row_count = pack_rows(&reshaped.event, &graph.tree, thread_places, row_places, packer);
    if (view->comparison)
        diff_pack_noise(view, row_places, row_count, packer);
}
