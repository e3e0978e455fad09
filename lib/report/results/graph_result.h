/* The implementation of pk_call_graph. */
#pragma once

#include "result.h"
#include <profkit/call_graph.h>

struct graph_result_node {
    pk_graph_node record;
    index_vec callers, callees; /* edges */
    index_vec members;          /* nodes */
};

struct pk_call_graph {
    struct result result;
    VEC(struct graph_result_node) nodes;
    VEC(pk_graph_edge) edges;
};

result_builder build_graph_result;
