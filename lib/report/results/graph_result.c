#include "graph_result.h"

#include "graph_entries.h"
#include "query_views.h"
#include "row_keys.h"
#include <math.h>

struct graph_builder {
    struct arena *arena;
    const struct graph *graph;
    struct graph_entries entries;
    struct labels labels;
    uint32_t *result_nodes; /* by node of `graph`: its index in the result, or NONE */
    struct arena scratch;
    index_vec sorted_ids; /* in `scratch` */
};

static size_t get_result_node(const struct graph_builder *builder, uint32_t node)
{
    return node == NONE || builder->result_nodes[node] == NONE ? PK_NO_INDEX
                                                               : builder->result_nodes[node];
}

static pk_graph_edge create_edge(const struct graph_builder *builder, const struct edge *edge)
{
    bool has_cost = edge_has_cost(builder->graph, edge);
    return (pk_graph_edge){.caller = get_result_node(builder, edge->caller),
                           .callee = get_result_node(builder, edge->callee),
                           .calls = builder->graph->has_calls ? edge->calls : -1,
                           .self = has_cost ? edge->self : NAN,
                           .total = has_cost ? edge_total(edge) : NAN};
}

static index_vec copy_sorted_ids(struct graph_builder *builder, bool reverse)
{
    const uint32_t count = builder->sorted_ids.count;
    index_vec ids = {NEW(builder->arena, uint32_t, count), count};
    for (uint32_t i = 0; i < count; i++)
        ids.at[i] = builder->sorted_ids.at[reverse ? count - 1 - i : i];
    return ids;
}

static struct graph_result_node create_node(struct graph_builder *builder, uint32_t id)
{
    const struct graph *graph = builder->graph;
    const bool is_cycle = id >= graph->row_count;
    struct graph_result_node result = {};
    if (is_cycle) {
        ranking_members(graph, id, &builder->scratch, &builder->sorted_ids);
        result.members = copy_sorted_ids(builder, false);
        VEC_EACH (member, result.members)
            *member = builder->result_nodes[*member];
    } else {
        ranking_callers(graph, id, &builder->scratch, &builder->sorted_ids);
        result.callers = copy_sorted_ids(builder, true);
        ranking_callees(graph, id, &builder->scratch, &builder->sorted_ids);
        result.callees = copy_sorted_ids(builder, false);
    }
    const struct node *node = &graph->nodes.at[id];
    result.record =
        (pk_graph_node){.key = is_cycle ? nullptr : create_row_key(&builder->labels, id),
                        .self = node->self,
                        .total = graph->totals == TOTALS_NONE ? NAN : node_total(node),
                        .calls = graph->has_calls ? node->calls : -1,
                        .recursive_calls = graph->has_calls ? node->inner_calls : -1,
                        .cycle = get_result_node(builder, node->cycle),
                        .caller_count = result.callers.count,
                        .callee_count = result.callees.count,
                        .member_count = result.members.count,
                        .is_selected = builder->entries.is_selected[id]};
    return result;
}

pk_error *build_graph_result(struct result *result, const struct result_request *request)
{
    pk_call_graph *object = (pk_call_graph *)result;
    struct arena *arena = &result->arena;
    VIEW(view);
    GRAPH(graph);
    TRY(query_call_graph(request->handle, request->query, get_request_snapshot_flags(request),
                         &view, &graph));
    struct graph_builder builder = {arena, &graph};
    ARENA_GUARD(&builder.scratch);
    const struct graph_entries *entries = &builder.entries;
    TRY(select_graph_entries(&builder.entries, &builder.scratch, &graph, request->query));
    summary_init(&result->summary, arena, &view,
                 graph.totals == TOTALS_NONE ? 0 : get_totals_flags(&view));
    summary_add_diagnostic(
        &result->summary, arena,
        (struct note){SEVERITY_WARNING,
                      explain_empty_graph(entries, &graph, request->query, arena)});

    const index_vec rows = list_active_rows(entries, &graph, &builder.scratch);
    labels_init_in_arena(&builder.labels, arena, request->handle->jobs, &view, rows.at, rows.count);
    builder.result_nodes = arena_indexes(&builder.scratch, graph.nodes.count);
    for (uint32_t i = 0; i < entries->active.count; i++)
        builder.result_nodes[entries->active.at[i]] = i;
    VEC_EACH (edge, graph.edges)
        VEC_PUSH(arena, object->edges, create_edge(&builder, edge));
    VEC_EACH (node, entries->active)
        VEC_PUSH(arena, object->nodes, create_node(&builder, *node));
    return nullptr;
}
