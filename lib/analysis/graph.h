/* The call graph of a view's rows. Stacks, arcs with a cost and arcs with a count all fill it. */
#pragma once

#include "sort.h"
#include "view_data.h"

/* A row of the view, or a cycle as a whole. */
struct node {
    double self, children;
    int64_t calls;       /* from other rows; for a cycle, from outside it */
    int64_t inner_calls; /* from itself; for a cycle, between its members */
    uint32_t cycle;      /* the node of the cycle that it is in or is, or NONE */
    double fraction;     /* of its time that counts: see graph_set_fractions() */
};

struct edge {
    uint32_t caller, callee;
    int64_t calls;
    double self, children; /* the callee's, for these calls; see edge_has_cost() */
    bool has_own_cost;     /* with TOTALS_MIXED or estimated filters: see edge_has_cost() */
};

/* The costs and calls of a row in the runs that have both, from which per-call costs follow. */
struct counted_cost {
    double self, total;
    int64_t calls;
};

static inline void counted_cost_add(struct counted_cost *sum, struct counted_cost addend)
{
    sum->self += addend.self;
    sum->total += addend.total;
    sum->calls = add_saturating(sum->calls, addend.calls);
}

struct graph {
    const struct view *view;
    struct arena arena;
    enum totals totals;
    bool has_calls;
    uint32_t row_count; /* the nodes after these are the cycles, numbered from 1 */
    VEC(struct node) nodes;
    TABLE(struct edge) edges;
    struct groups callees, callers;      /* edges, by row */
    struct groups members;               /* rows, by cycle node */
    uint32_t *by_address, *address_rank; /* the rows in order of address, and the inverse */
    index_vec order;                    /* the rows, callees first; those of a cycle are adjacent */
    struct counted_cost *counted_costs; /* by row; nullptr if all runs have one class */
};

void graph_deinit(struct graph *graph);
#define GRAPH(name) CLEANUP(graph_deinit) struct graph name = {}

/* The steps of graph_build(), for a front end that changes the graph in between. */
struct graph_options {
    bool (*keeps_arc)(void *context, uint32_t caller, uint32_t callee); /* nullptr keeps all */
    uint32_t (*caller_of)(const struct view *view,
                          const struct arc *arc); /* nullptr: its site's row */
    void *context;
    bool in_first_seen_order; /* of the edges, by which gprof breaks ties */
};
/* Creates a node without costs for each row. */
void graph_init(struct graph *graph, const struct view *view);
/* Fills `by_address` and orders the edges, once all are added. */
void graph_sort(struct graph *graph, const struct graph_options *options);
/* Returns the edge from `caller` to `callee`, inserting it if absent. */
struct edge *graph_intern_edge(struct graph *graph, uint32_t caller, uint32_t callee);
/* For a view whose runs have one class. */
void graph_collect(struct graph *graph, const struct view *view,
                   const struct graph_options *options);
void graph_add_calls(struct graph *graph, uint32_t caller, uint32_t callee, int64_t calls);

/* `included` and `excluded` are by row, or nullptr. Time counts only as far as it is spent for an
 * included row, and not for an excluded one. */
void graph_set_fractions(struct graph *graph, const bool *included, const bool *excluded);
void graph_propagate(struct graph *graph);

/* The row's cycle if it is in one, else the row. */
static inline uint32_t graph_unit(const struct graph *graph, uint32_t row)
{
    return graph->nodes.at[row].cycle == NONE ? row : graph->nodes.at[row].cycle;
}

static inline bool edge_is_inner(const struct graph *graph, const struct edge *edge)
{
    return graph_unit(graph, edge->caller) == graph_unit(graph, edge->callee);
}

/* Call counts cannot say what a call within a cycle costs. */
static inline bool edge_has_cost(const struct graph *graph, const struct edge *edge)
{
    return graph->totals == TOTALS_MIXED ||
                   (graph->view->estimated_classes && graph->totals != TOTALS_EXACT)
               ? edge->has_own_cost
           : graph->totals == TOTALS_ESTIMATED ? !edge_is_inner(graph, edge)
                                               : graph->totals != TOTALS_NONE;
}

static inline double node_total(const struct node *node)
{
    return node->self + node->children;
}

static inline struct counted_cost graph_get_counted_cost(const struct graph *graph, uint32_t row)
{
    const struct node *node = &graph->nodes.at[row];
    return graph->counted_costs ? graph->counted_costs[row]
                                : (struct counted_cost){node->self, node_total(node), node->calls};
}

/* Whether its cycles have nodes. Stacks give each member's true total, so they need none. */
static inline bool graph_has_cycle_nodes(const struct graph *graph)
{
    return graph->totals != TOTALS_EXACT && graph->totals != TOTALS_MIXED;
}

static inline double edge_total(const struct edge *edge)
{
    return edge->self + edge->children;
}

/* By arc of the profile: the part of its edge's cost that is its own. For a graph from arcs,
 * without estimated filters. */
double *graph_arc_costs(const struct graph *graph, struct arena *arena);
