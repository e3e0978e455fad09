/* The steps from a profile handle and a query to a view, which a text report and the corresponding
 * result object share. Each checks the load plan. `snapshot_flags` are enum snapshot_flags. */
#pragma once

#include "call_graph.h"
#include "flat.h"
#include "profile_handle.h"

/* `query` grouped by function, for the reports that have no other grouping and no spread. */
pk_query create_function_query(const pk_query *query);

/* `flat` is allocated in the view's arena. */
PK_MUST_USE pk_error *query_flat_profile(pk_profile *handle, const pk_query *query,
                                         unsigned snapshot_flags, struct view *view,
                                         struct flat *flat);

PK_MUST_USE pk_error *query_call_graph(pk_profile *handle, const pk_query *query,
                                       unsigned snapshot_flags, struct view *view,
                                       struct graph *graph);

/* A view by function that has each run's costs. */
PK_MUST_USE pk_error *query_run_view(pk_profile *handle, const pk_query *query, struct view *view);
