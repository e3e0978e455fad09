/* The nodes of a call graph that a query selects, in report order. */
#pragma once

#include "ranking.h"

struct graph_entries {
    struct ranking ranking; /* whose `index` counts only the nodes of `active` */
    index_vec active;       /* the nodes with a cost or a call, costliest first */
    index_vec selected;     /* those of them that the query's function, module and top select */
    bool *is_selected;      /* by node */
};

/* `query` is that of the graph's view. */
PK_MUST_USE pk_error *select_graph_entries(struct graph_entries *entries, struct arena *arena,
                                           const struct graph *graph, const pk_query *query);

/* The active nodes that are rows, not cycles. */
index_vec list_active_rows(const struct graph_entries *entries, const struct graph *graph,
                           struct arena *arena);

/* Why the graph has no edges or no selected node; nullptr if it needs no explanation. */
const char *explain_empty_graph(const struct graph_entries *entries, const struct graph *graph,
                                const pk_query *query, struct arena *arena);
