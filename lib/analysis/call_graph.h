/* Building the call graph of a view, whatever the classes of its runs. */
#pragma once

#include "cycles.h"
#include "view.h"

/* The first step of graph_build(); graph_find_cycles() and graph_propagate() follow. If the runs
 * have several classes, it computes the graph of each class by that class's method, and adds them.
 */
void graph_collect_runs(struct graph *graph, const struct view *view,
                        const struct graph_options *options);

void graph_build(struct graph *graph, const struct view *view);

/* view_init() for graph_build(). `query` groups by function. */
PK_MUST_USE pk_error *view_init_for_graph(struct view *view, struct names *names,
                                          const pk_query *query);
