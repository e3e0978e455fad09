#include "graph_entries.h"

#include "name_filter.h"

static bool is_active(const struct graph *graph, uint32_t id)
{
    const struct node *node = &graph->nodes.at[id];
    return node->self != 0 || node->children != 0 || node->calls || node->inner_calls ||
           (id < graph->row_count && (graph->callees.start[id] != graph->callees.start[id + 1] ||
                                      graph->callers.start[id] != graph->callers.start[id + 1]));
}

pk_error *select_graph_entries(struct graph_entries *entries, struct arena *arena,
                               const struct graph *graph, const pk_query *query)
{
    const struct view *view = graph->view;
    SCRATCH(scratch);
    bool *function_matches = nullptr;
    TRY(match_functions(view->names, query->function, "--function", &scratch, &function_matches));
    struct module_selection modules;
    TRY(match_modules(view->profile, view->totals == TOTALS_EXACT ? nullptr : query->module,
                      &scratch, &modules));
    *entries = (struct graph_entries){ranking_build(graph, arena),
                                      .is_selected = NEW(arena, bool, graph->nodes.count)};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        uint32_t node = entries->ranking.nodes[i];
        if (!is_active(graph, node))
            continue;
        VEC_PUSH(arena, entries->active, node);
        entries->ranking.index[node] = entries->active.count;
        const struct row_key *key = node < graph->row_count ? &view->rows.at[node] : nullptr;
        if ((query->top && entries->selected.count == query->top) ||
            (function_matches && !(key && function_matches[key->function])) ||
            (modules.is_restricted && !(key && module_selection_contains(&modules, key->module))))
            continue;
        entries->is_selected[node] = true;
        VEC_PUSH(arena, entries->selected, node);
    }
    return nullptr;
}

index_vec list_active_rows(const struct graph_entries *entries, const struct graph *graph,
                           struct arena *arena)
{
    index_vec rows = {};
    VEC_EACH (node, entries->active)
        if (*node < graph->row_count)
            VEC_PUSH(arena, rows, *node);
    return rows;
}

const char *explain_empty_graph(const struct graph_entries *entries, const struct graph *graph,
                                const pk_query *query, struct arena *arena)
{
    if (!graph->edges.count && graph->view->shown != 0)
        return "the captures record no callers. Record with call stacks (perf record -g), or "
               "compile with -pg; 'profkit flat' has all that they hold";
    if (query->function && !entries->selected.count)
        return JOIN(arena, "no function with a cost or calls matches ",
                    quote_expressions(arena, query->function));
    return nullptr;
}
