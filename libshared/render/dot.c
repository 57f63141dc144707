#include "render/dot.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/functions.h"
#include "base/escape.h"
#include "base/memory.h"
#include "render/terminal.h"

/* Beyond these, Graphviz is slow and its picture is of no use. */
#define USUAL_NODES 80
#define LEAST_EDGE_SHARE 0.001
#define LONGEST_LABEL 200

struct edge {
    uint32_t caller; /* indices in the function table, plus one */
    uint32_t callee;
};

struct edge_cost {
    double amount;
    uint32_t counted_until;
    bool is_direct;
};

struct graph {
    const struct view *view;
    struct call_tree tree;
    struct function_table functions;
    size_t node_count;
    struct record_table edges;
    struct edge_cost *costs; /* by edge id */
    size_t cost_capacity;
};

static void add_call(struct graph *graph, struct edge edge, uint32_t index, bool is_direct)
{
    uint32_t id = record_table_intern(&graph->edges, &edge);
    graph->costs =
        memory_reserve(graph->costs, &graph->cost_capacity, id + 1, sizeof(*graph->costs));
    struct edge_cost *cost = &graph->costs[id];
    cost->is_direct |= is_direct;
    if (index >= cost->counted_until) {
        cost->amount += graph->tree.nodes[index].total;
        cost->counted_until = graph->tree.nodes[index].end;
    }
}

/* An edge may pass over functions that are not drawn. */
static void find_edges(struct graph *graph)
{
    const struct call_tree *tree = &graph->tree;
    AUTO_FREE uint32_t *nearest = memory_allocate(tree->count, sizeof(*nearest));
    AUTO_FREE bool *is_drawn = memory_allocate(tree->count, sizeof(*is_drawn));
    for (uint32_t index = 1; index < tree->count; index++) {
        uint32_t parent = tree->nodes[index].parent;
        ptrdiff_t function = function_table_find(&graph->functions, tree->nodes[index].frame);
        is_drawn[index] = function >= 0 && (size_t)function < graph->node_count;
        nearest[index] = is_drawn[index] ? (uint32_t)function + 1 : nearest[parent];
        if (is_drawn[index] && nearest[parent])
            add_call(graph, (struct edge){nearest[parent], nearest[index]}, index,
                     is_drawn[parent]);
    }
}

static void append_node(struct buffer *out, const struct graph *graph, size_t index)
{
    const struct view_event *event = &graph->view->events[0];
    const struct function_cost *cost = &graph->functions.costs[index];
    struct text name = view_frame_name(graph->view, cost->frame);
    buffer_append_format(out, "  f%zu [label=\"", index + 1);
    escape_for_dot(out, (struct text){name.data, (size_t)fmin(name.length, LONGEST_LABEL)});
    buffer_append_string(out, name.length > LONGEST_LABEL ? "..." : "");
    buffer_append_string(out, view_frame_suffix(graph->view, cost->frame));

    double heat = sqrt(view_percent(event, cost->self) / 100);
    buffer_append_format(
        out, "\\n%.1f%% self, %.1f%% total\", fontsize=%.0f, fillcolor=\"0.05 %.2f 1\"];\n",
        view_percent(event, cost->self), view_percent(event, cost->total), 10 + 16 * heat,
        0.8 * heat);
}

static void append_edge(struct buffer *out, const struct graph *graph, size_t id)
{
    const struct view_event *event = &graph->view->events[0];
    const struct edge *edge = (const struct edge *)graph->edges.records + id;
    const struct edge_cost *cost = &graph->costs[id];
    if (graph->view->style.top != 0 && cost->amount < view_event_amount(event) * LEAST_EDGE_SHARE)
        return;
    bool is_reversed = graph->view->is_reversed;
    buffer_append_format(
        out, "  f%u -> f%u [label=\" %s\", penwidth=%.1f%s];\n",
        is_reversed ? edge->callee : edge->caller, is_reversed ? edge->caller : edge->callee,
        terminal_amount(event, cost->amount).text, 1 + view_percent(event, cost->amount) / 20,
        cost->is_direct ? "" : ", style=dashed");
}

static void append_opening(struct buffer *out, const struct view *view)
{
    AUTO_BUFFER heading = {0};
    terminal_append_heading(&heading, view);
    buffer_append_string(out, "digraph profile {\n  label=\"");
    for (struct text rest = buffer_text(&heading); rest.length > 0;) {
        escape_for_dot(out, text_split(&rest, '\n'));
        buffer_append_string(out, "\\n");
    }
    buffer_append_string(out, "\";\n  labelloc=t;\n  fontname=Helvetica;\n"
                              "  node [shape=box, style=filled, fontname=Helvetica];\n"
                              "  edge [fontname=Helvetica, fontsize=10];\n");
}

struct error *dot_write(const struct view *view, struct output *output)
{
    struct graph graph = {.view = view};
    call_tree_build(view, 1, &graph.tree);
    function_table_init(&graph.functions, view);
    graph.functions.usual_order = "total";
    function_table_fill(&graph.functions, &graph.tree, 0, ROLE_CODE);
    function_table_arrange(&graph.functions);
    graph.node_count = view_row_limit(view, USUAL_NODES);
    if (graph.node_count > graph.functions.shown_count)
        graph.node_count = graph.functions.shown_count;
    record_table_init(&graph.edges, sizeof(struct edge));
    find_edges(&graph);

    AUTO_BUFFER text = {0};
    append_opening(&text, view);
    for (size_t i = 0; i < graph.node_count; i++)
        append_node(&text, &graph, i);
    for (size_t id = 1; id < graph.edges.count && graph.costs; id++)
        append_edge(&text, &graph, id);
    buffer_append_string(&text, "}\n");
    output_drain(output, &text);

    call_tree_release(&graph.tree);
    function_table_release(&graph.functions);
    record_table_release(&graph.edges);
    free(graph.costs);
    return NULL;
}
