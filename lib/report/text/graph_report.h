/* The call graph: for people in gprof's shape, and for programs as a row per pair of functions. */
#pragma once

#include "graph.h"
#include "page.h"

/* `query` is the graph's view's. */
PK_MUST_USE pk_error *graph_report(struct page *page, const struct graph *graph,
                                   const pk_query *query);
