#include "tree_query.h"

#include "bin_text.h"
#include "heading.h"
#include "name_filter.h"
#include "query_views.h"
#include <math.h>

pk_error *query_call_tree(pk_profile *handle, const pk_query *query, unsigned snapshot_flags,
                          struct view *view, struct tree *tree)
{
    const pk_query function_query = create_function_query(query);
    struct snapshot *snapshot;
    TRY(profile_handle_prepare_query(handle, &function_query, 0, snapshot_flags, &snapshot));
    TRY(view_init(view, &snapshot->names, &function_query));
    tree_build_unmerged(tree, &view->arena, view);
    return nullptr;
}

pk_error *create_tree_shape(const struct report_call *call, const struct view *view,
                            const struct tree *tree, const pk_path_options *options,
                            double reference_total, struct tree_shape *shape)
{
    bool *matches = nullptr;
    TRY(match_functions(view->names, call->query->function, "--function", &call->page->arena,
                        &matches));
    *shape = (struct tree_shape){options->inverted, matches, .level_limit = options->level_limit,
                                 .node_limit = call->query->top};
    if (matches) {
        SCRATCH(scratch);
        shape->minimum_total = INFINITY;
        reference_total = sort_tree(tree, view, shape, &scratch).at[0].total;
    }
    shape->minimum_total = options->minimum_percent / 100 * fabs(reference_total);
    return nullptr;
}

void warn_of_trivial_tree(const struct report_call *call, const struct view *view,
                          const sorted_node_vec *nodes)
{
    if (view->shown == 0)
        return;
    if (call->query->function && !nodes->at[0].child_count && !nodes->at[0].omitted_count)
        page_warn(call->page, "no function with a cost matches %s",
                  quote_expressions(&call->page->arena, call->query->function));
    else if (view->totals == TOTALS_NONE && !view->inlines)
        page_warn(call->page, "the captures record no callers, so every function is a root. Record "
                              "with call stacks (perf record -g), or compile with -pg");
}

const char *get_path_total_mark(const struct view *view, const struct tree *tree)
{
    return tree->estimated ? "~" : get_saturation_mark(view, get_total_mark(view));
}
