#include "query_views.h"

#include "flat_order.h"
#include "function_selection.h"

pk_query create_function_query(const pk_query *query)
{
    pk_query result = *query;
    result.by = PK_BY_FUNCTION;
    result.spread = false;
    return result;
}

pk_error *query_flat_profile(pk_profile *handle, const pk_query *query, unsigned snapshot_flags,
                             struct view *view, struct flat *flat)
{
    struct snapshot *snapshot;
    TRY(profile_handle_prepare_cost_query(handle, query, 0, snapshot_flags, &snapshot));
    TRY(flat_init(flat, view, &snapshot->names, query));
    return sort_flat_rows(flat, view, query->sort, handle->jobs);
}

pk_error *query_call_graph(pk_profile *handle, const pk_query *query, unsigned snapshot_flags,
                           struct view *view, struct graph *graph)
{
    const pk_query function_query = create_function_query(query);
    struct snapshot *snapshot;
    TRY(profile_handle_prepare_query(handle, &function_query, 0, snapshot_flags, &snapshot));
    TRY(view_init_for_graph(view, &snapshot->names, &function_query));
    graph_build(graph, view);
    return nullptr;
}

pk_error *query_run_view(pk_profile *handle, const pk_query *query, struct view *view)
{
    const pk_query function_query = create_function_query(query);
    struct snapshot *snapshot;
    TRY(profile_handle_prepare_cost_query(handle, &function_query, query_get_run_dimension(query),
                                          0, &snapshot));
    TRY(view_init(view, &snapshot->names, &function_query));
    return view_select_functions(view, &function_query, false);
}
