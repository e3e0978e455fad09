/* The steps from a query to the displayed call paths, which the tree and the flame graph share. */
#pragma once

#include "profile_handle.h"
#include "report_runner.h"
#include "sorted_tree.h"
#include <profkit/call_paths.h>

/* `tree` is allocated in the view's arena, and is only for sort_tree(). */
PK_MUST_USE pk_error *query_call_tree(pk_profile *handle, const pk_query *query,
                                      unsigned snapshot_flags, struct view *view,
                                      struct tree *tree);

/* The options' `minimum_percent` is of `reference_total` or, if the query has `function`, of the
 * matching functions' total. `*shape` refers to the page's arena. */
PK_MUST_USE pk_error *create_tree_shape(const struct report_call *call, const struct view *view,
                                        const struct tree *tree, const pk_path_options *options,
                                        double reference_total, struct tree_shape *shape);

/* Warns if the runs have no callers, or if no stack has a function that the query selects. */
void warn_of_trivial_tree(const struct report_call *call, const struct view *view,
                          const sorted_node_vec *nodes);

/* The prefix of a path's total: "~" if stacks are estimated or a bin is saturated, else as
 * get_total_mark(). */
const char *get_path_total_mark(const struct view *view, const struct tree *tree);

/* The diagnostic of a tree that has `estimated`. */
#define ESTIMATED_STACKS_NOTE \
    "Call paths are estimated (~): only caller-callee pairs were recorded, and each function's " \
    "cost is divided among its callers."
