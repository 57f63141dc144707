#include "formats/pstats/call_graph.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* A smaller share of the whole goes to the main caller, which bounds the number of stacks. */
#define SMALLEST_SHARE 1e-5

struct node_state {
    const struct call_edge *callers;
    size_t caller_count;
    bool is_root;      /* some of its calls came from outside the profile */
    bool is_only_root; /* and the others from within itself, as exec() is by an import */
    bool reaches_root;
    uint32_t towards_root;
    uint32_t on_path;
};

struct expansion {
    const struct call_graph *graph;
    struct profile *profile;
    struct event_sink *sink;
    event_type_id type;
    struct node_state *states;
    double smallest_ns;
    uint32_t path[CALL_GRAPH_MAX_DEPTH]; /* from the leaf */
    size_t depth;
};

static void find_callers(struct expansion *expansion)
{
    const struct call_graph *graph = expansion->graph;
    for (size_t i = 0; i < graph->edge_count; i++) {
        const struct call_edge *edge = &graph->edges[i];
        struct node_state *state = &expansion->states[edge->callee];
        if (state->caller_count++ == 0)
            state->callers = edge;
    }
    for (size_t node = 1; node < graph->node_count; node++) {
        struct node_state *state = &expansion->states[node];
        double calls = 0;
        for (size_t i = 0; i < state->caller_count; i++)
            calls += state->callers[i].costs.calls;
        state->is_root = state->caller_count == 0 || calls < graph->nodes[node].costs.calls;
        double outside_calls = graph->nodes[node].costs.calls - calls;
        state->is_only_root = state->is_root && outside_calls >= graph->nodes[node].outermost_calls;
        state->reaches_root = state->is_root;
    }
}

/* Gives each node a way out of its cycles. */
static void find_ways_to_roots(struct expansion *expansion)
{
    const struct call_graph *graph = expansion->graph;
    bool progressed = true;
    for (int round = 0; round < CALL_GRAPH_MAX_DEPTH && progressed; round++) {
        progressed = false;
        for (size_t i = 0; i < graph->edge_count; i++) {
            struct node_state *callee = &expansion->states[graph->edges[i].callee];
            if (!callee->reaches_root && expansion->states[graph->edges[i].caller].reaches_root) {
                callee->towards_root = graph->edges[i].caller;
                callee->reaches_root = progressed = true;
            }
        }
    }
}

static struct error *send_path(struct expansion *expansion, const char *marker, double calls,
                               double time_ns)
{
    struct profile *profile = expansion->profile;
    struct event event = {
        .type = expansion->type,
        .time_ns = TIME_UNKNOWN,
        .samples = calls,
        .weight = time_ns,
    };
    if (marker)
        event.stack = profile_push(profile, STACK_NONE, profile_marker(profile, marker));
    for (size_t i = expansion->depth; i > 0; i--)
        event.stack = profile_push(profile, event.stack,
                                   expansion->graph->nodes[expansion->path[i - 1]].frame);
    return expansion->sink->accept(expansion->sink, &event);
}

static struct error *climb(struct expansion *expansion, uint32_t node, double calls,
                           double time_ns);

static double share_of(const struct expansion *expansion, const struct call_edge *edge)
{
    /* Never 0, so that calls too quick to measure still have their callers. */
    return expansion->states[edge->caller].on_path ? 0 : edge->costs.total_ns + 1;
}

static struct error *split_among_callers(struct expansion *expansion, uint32_t node, double calls,
                                         double time_ns)
{
    const struct node_state *state = &expansion->states[node];
    const struct call_edge *main_edge = NULL;
    double whole = 0;
    for (size_t i = 0; i < state->caller_count; i++) {
        const struct call_edge *edge = &state->callers[i];
        whole += share_of(expansion, edge);
        if (share_of(expansion, edge) > (main_edge ? share_of(expansion, main_edge) : 0))
            main_edge = edge;
    }
    if (state->is_only_root ||
        (state->is_root && whole < expansion->graph->nodes[node].costs.total_ns / 2))
        return send_path(expansion, NULL, calls, time_ns);
    if (!main_edge && state->towards_root)
        return climb(expansion, state->towards_root, calls, time_ns);
    if (!main_edge)
        return send_path(expansion, state->is_root ? NULL : MARKER_INCOMPLETE, calls, time_ns);

    double calls_left = calls;
    double time_left_ns = time_ns;
    for (size_t i = 0; i < state->caller_count; i++) {
        const struct call_edge *edge = &state->callers[i];
        double share = share_of(expansion, edge) / whole;
        if (edge == main_edge || time_ns * share < expansion->smallest_ns)
            continue;
        calls_left -= floor(calls * share);
        time_left_ns -= floor(time_ns * share);
        struct error *error =
            climb(expansion, edge->caller, floor(calls * share), floor(time_ns * share));
        if (error)
            return error;
    }
    return climb(expansion, main_edge->caller, calls_left, time_left_ns);
}

static void enter(struct expansion *expansion, uint32_t node)
{
    expansion->path[expansion->depth++] = node;
    expansion->states[node].on_path++;
}

static void leave(struct expansion *expansion)
{
    expansion->states[expansion->path[--expansion->depth]].on_path--;
}

static struct error *climb(struct expansion *expansion, uint32_t node, double calls, double time_ns)
{
    if (expansion->depth == CALL_GRAPH_MAX_DEPTH)
        return send_path(expansion, MARKER_TRUNCATED, calls, time_ns);
    enter(expansion, node);
    struct error *error = split_among_callers(expansion, node, calls, time_ns);
    leave(expansion);
    return error;
}

static struct error *send_function(struct expansion *expansion, uint32_t node)
{
    const struct node_state *state = &expansion->states[node];
    struct call_costs left = expansion->graph->nodes[node].costs;
    struct error *error = NULL;
    enter(expansion, node);
    for (size_t i = 0; i < state->caller_count && !error; i++) {
        const struct call_edge *edge = &state->callers[i];
        /* The last takes what rounding left over. */
        bool takes_rest = i + 1 == state->caller_count && !state->is_root;
        double calls = fmin(edge->costs.calls, left.calls);
        double time_ns = takes_rest ? left.self_ns : fmin(edge->costs.self_ns, left.self_ns);
        left.calls -= calls;
        left.self_ns -= time_ns;
        error = climb(expansion, edge->caller, calls, time_ns);
    }
    if (!error && (left.calls > 0 || left.self_ns > 0))
        error = send_path(expansion, NULL, left.calls, left.self_ns);
    leave(expansion);
    return error;
}

struct error *call_graph_send(const struct call_graph *graph, struct profile *profile,
                              event_type_id type, struct event_sink *sink)
{
    AUTO_FREE struct node_state *states = memory_allocate(graph->node_count + 1, sizeof(*states));
    struct expansion expansion = {graph, profile, sink, type, states, .smallest_ns = 1};
    for (size_t node = 1; node < graph->node_count; node++)
        expansion.smallest_ns += graph->nodes[node].costs.self_ns * SMALLEST_SHARE;
    find_callers(&expansion);
    find_ways_to_roots(&expansion);

    struct error *error = NULL;
    for (uint32_t node = 1; node < graph->node_count && !error; node++)
        error = send_function(&expansion, node);
    return error;
}
