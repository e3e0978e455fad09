/* The part of a call graph that is small enough to draw. */
#pragma once

#include "graph_entries.h"

struct graph_limits {
    size_t node_count;
    double minimum_node_total, minimum_edge_total;
};

/* `caller` calls `callee` through pruned functions. */
struct indirect_edge {
    uint32_t caller, callee;
};

struct pruned_graph {
    index_vec rows;  /* costliest first */
    index_vec edges; /* of the graph, in the order of their callees in `rows` */
    VEC(struct indirect_edge) indirect_edges;
    uint32_t active_row_count; /* before pruning */
};

/* Retains the selected rows of `entries` within `limits`. With `includes_neighbors`, the selected
 * rows need no minimum total, and their callers and callees follow them. A row that has callers
 * keeps at least its heaviest edge from a retained row, or else gets an indirect one. */
struct pruned_graph prune_graph(const struct graph *graph, const struct graph_entries *entries,
                                bool includes_neighbors, struct graph_limits limits,
                                struct arena *arena);
