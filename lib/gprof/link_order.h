/* An order in which to link functions, so that those that run together lie together. */
#pragma once

#include "graph.h"

/* All the rows: those that ran, by call-chain clustering (Ottoni and Maher, "Optimizing Function
 * Placement for Large-Scale Data-Center Applications", CGO 2017), then the others by address. */
index_vec link_order(const struct graph *graph, struct arena *arena);
