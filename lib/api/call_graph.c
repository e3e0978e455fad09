#include <profkit/call_graph.h>

#include "graph_result.h"
#include "row_keys.h"

pk_error *pk_call_graph_create(pk_profile *profile, const pk_query *query, unsigned flags,
                               pk_call_graph **out)
{
    static const struct result_type type = {"pk_call_graph_create", sizeof(pk_call_graph),
                                            PK_WITH_SOURCE_LOCATIONS, build_graph_result};
    return result_create(&type, (struct result_request){profile, query, flags}, (void *)out);
}

void pk_call_graph_destroy(pk_call_graph *graph)
{
    result_destroy(graph);
}

const pk_summary *pk_call_graph_get_summary(const pk_call_graph *graph)
{
    return result_get_summary(graph);
}

size_t pk_call_graph_get_node_count(const pk_call_graph *graph)
{
    return graph ? graph->nodes.count : 0;
}

const pk_graph_node *pk_call_graph_get_node(const pk_call_graph *graph, size_t node)
{
    const struct graph_result_node *item = RESULT_ITEM(graph, nodes, node);
    return item ? &item->record : nullptr;
}

size_t pk_call_graph_find_node(const pk_call_graph *graph, const pk_row_key *key)
{
    for (size_t node = 0; graph && key && node < graph->nodes.count; node++) {
        const pk_row_key *candidate = graph->nodes.at[node].record.key;
        if (candidate && row_keys_have_same_function(candidate, key))
            return node;
    }
    return PK_NO_INDEX;
}

const pk_graph_edge *pk_call_graph_get_caller(const pk_call_graph *graph, size_t node, size_t index)
{
    const struct graph_result_node *item = RESULT_ITEM(graph, nodes, node);
    const uint32_t *edge = RESULT_ITEM(item, callers, index);
    return edge ? &graph->edges.at[*edge] : nullptr;
}

const pk_graph_edge *pk_call_graph_get_callee(const pk_call_graph *graph, size_t node, size_t index)
{
    const struct graph_result_node *item = RESULT_ITEM(graph, nodes, node);
    const uint32_t *edge = RESULT_ITEM(item, callees, index);
    return edge ? &graph->edges.at[*edge] : nullptr;
}

size_t pk_call_graph_get_member(const pk_call_graph *graph, size_t node, size_t index)
{
    const struct graph_result_node *item = RESULT_ITEM(graph, nodes, node);
    const uint32_t *member = RESULT_ITEM(item, members, index);
    return member ? *member : PK_NO_INDEX;
}
