/* The call graph as data. result.h has the rules for ownership, lifetime and failure. */
#ifndef PROFKIT_CALL_GRAPH_H
#define PROFKIT_CALL_GRAPH_H

#include <profkit/result.h>

typedef struct pk_call_graph pk_call_graph;

/** A function, or a cycle of mutually recursive functions as a whole. Call stacks give each
 *  function's total despite recursion, so a graph from stacks has no nodes for cycles. */
typedef struct pk_graph_node {
    const pk_row_key *key; /* NULL for a cycle */
    double self, total;
    int64_t calls;           /* from other functions; for a cycle, from outside it */
    int64_t recursive_calls; /* from itself; for a cycle, between its members */
    size_t cycle;            /* the node of the cycle that it is in or is, or PK_NO_INDEX */
    size_t caller_count, callee_count; /* 0 for a cycle */
    size_t member_count;               /* 0 for a function */
    bool is_selected; /* by the query's `function`, `module` and `top`: the report has its entry */
} pk_graph_node;

typedef struct pk_graph_edge {
    size_t caller, callee; /* nodes */
    int64_t calls;
    double self, total; /* the callee's, in these calls; NaN where call counts cannot give them */
} pk_graph_edge;

/** The graph of pk_report_graph(); it fails as that does. It has every function with a cost or a
 *  call, selected or not, by descending total. `flags` is 0 or PK_WITH_SOURCE_LOCATIONS. The caller
 *  releases `*out`, before `profile`. */
PK_API PK_MUST_USE pk_error *pk_call_graph_create(pk_profile *profile, const pk_query *query,
                                                  unsigned flags, pk_call_graph **out);
PK_API void pk_call_graph_destroy(pk_call_graph *graph);

PK_API const pk_summary *pk_call_graph_get_summary(const pk_call_graph *graph);
PK_API size_t pk_call_graph_get_node_count(const pk_call_graph *graph);
/** NULL if `node` is out of range. */
PK_API const pk_graph_node *pk_call_graph_get_node(const pk_call_graph *graph, size_t node);

/** The node of the function of `key`, which may come from another result; or PK_NO_INDEX. */
PK_API size_t pk_call_graph_find_node(const pk_call_graph *graph, const pk_row_key *key);

/** The edges into and out of `node`, costliest first, and recursive ones last. NULL if `node` or
 *  `index` is out of range. */
PK_API const pk_graph_edge *pk_call_graph_get_caller(const pk_call_graph *graph, size_t node,
                                                     size_t index);
PK_API const pk_graph_edge *pk_call_graph_get_callee(const pk_call_graph *graph, size_t node,
                                                     size_t index);

/** The nodes in the cycle `node`, costliest first. PK_NO_INDEX if an index is out of range. */
PK_API size_t pk_call_graph_get_member(const pk_call_graph *graph, size_t node, size_t index);

#endif
