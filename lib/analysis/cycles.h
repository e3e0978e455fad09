/* The strongly connected components of a call graph. */
#pragma once

#include "graph.h"

/* Fills the graph's groups and its callees-first order, and adds a node for each cycle if its
 * totals come from arcs. */
void graph_find_cycles(struct graph *graph);

/* By row: the index of its cycle, or of itself if it is in none, in callees-first order. The
 * graph's cycles must have nodes. */
uint32_t *graph_rank_units(const struct graph *graph, struct arena *arena, uint32_t *unit_count);
