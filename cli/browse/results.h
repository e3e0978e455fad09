/* The library's results for one query. Each is computed once, on demand or by a worker thread. */
#pragma once

#include "groupings.h"
#include <profkit/profkit.h>

/* The trees omit paths below this fraction of the cost that the filters keep. */
constexpr double TREE_MINIMUM_SHARE = 1e-4;

enum result_kind {
    RESULT_FLAT,
    RESULT_TREE,
    RESULT_GRAPH,
    RESULT_INVERTED_TREE,
    RESULT_MODULES,
    RESULT_METRICS,
    RESULT_THREADS, /* the flat profile by thread, without the thread filter */
    RESULT_GROUPINGS,
    RESULT_LINE_COSTS, /* only through results_poll_line_costs() */
    RESULT_KIND_COUNT
};

struct result {
    pk_error *error; /* if it is set, the object is nullptr */
    union {
        pk_flat_profile *flat;
        pk_call_tree *tree;
        pk_call_graph *graph;
        pk_module_list *modules;
        pk_metric_list *metrics;
        pk_line_costs *line_costs;
        struct groupings groupings;
    };
};

struct results;

/* The strings of `query` must outlive the results. */
struct results *results_create(pk_profile *profile, const pk_query *query);

/* Does not block: a worker that is still computing frees `results` when it ends. */
void results_destroy(struct results *results);

/* Blocks until no worker uses a profile or a query. */
void results_wait_for_workers();

/* Computes RESULT_FLAT in the calling thread. It precedes every other result, and all are valid
 * until `results` is destroyed. */
const struct result *results_get_flat(struct results *results);

/* Starts computing the trees and the graph in the background, unless that has been done. */
void results_prefetch(struct results *results);

/* Starts computing a result in a worker if necessary. Returns nullptr until it is ready. */
const struct result *results_poll(struct results *results, enum result_kind kind);

/* The same for the line costs of `function`. A call with other arguments invalidates the result. */
const struct result *results_poll_line_costs(struct results *results, const pk_row_key *function,
                                             unsigned flags);
