#include "tree_result.h"

#include "row_keys.h"
#include "tree_query.h"

/* By row of `view`: its key if a node has the row. The array is in `scratch`. */
static const pk_row_key **create_keys(struct arena *arena, struct arena *scratch,
                                      const struct view *view, const sorted_node_vec *nodes,
                                      unsigned jobs)
{
    const index_vec rows = list_tree_rows(nodes, view, scratch);
    struct labels labels;
    labels_init_in_arena(&labels, arena, jobs, view, rows.at, rows.count);
    const pk_row_key **keys = NEW(scratch, const pk_row_key *, view->rows.count);
    VEC_EACH (row, rows)
        keys[*row] = create_row_key(&labels, *row);
    return keys;
}

/* Measured arcs give a function's total, but not its division among call paths. */
static unsigned get_tree_totals_flags(const struct view *view, const struct tree *tree)
{
    return (get_totals_flags(view) & ~(unsigned)PK_TOTALS_MEASURED) |
           (tree->estimated ? PK_TOTALS_ESTIMATED : 0U);
}

pk_error *build_tree_result(struct result *result, const struct result_request *request)
{
    pk_call_tree *object = (pk_call_tree *)result;
    struct arena *arena = &result->arena;
    const pk_tree_options *options = request->argument;
    VIEW(view);
    SCRATCH(scratch);
    struct tree tree;
    TRY(query_call_tree(request->handle, request->query, get_request_snapshot_flags(request), &view,
                        &tree));
    summary_init(&result->summary, arena, &view, get_tree_totals_flags(&view, &tree));

    const struct tree_shape shape = {options->inverted,
                                     .minimum_total = options->minimum_share * view.percent_base};
    const sorted_node_vec nodes = sort_tree(&tree, &view, &shape, &scratch);
    const pk_row_key **keys = create_keys(arena, &scratch, &view, &nodes, request->handle->jobs);
    VEC_RESERVE(arena, object->nodes, nodes.count);
    VEC_EACH (node, nodes)
        VEC_PUSH(arena, object->nodes,
                 {{.key = node->row == NONE ? nullptr : keys[node->row],
                   .total = node->total,
                   .self = node->self,
                   .omitted = node->omitted,
                   .parent = node->parent == NONE ? PK_NO_INDEX : node->parent,
                   .child_count = node->child_count},
                  node->first_child});
    return nullptr;
}
