#include "call_graph.h"

static void add_graph(struct graph *sum, const struct graph *part)
{
    sum->has_calls |= part->has_calls;
    for (uint32_t row = 0; row < sum->row_count; row++) {
        struct node *node = &sum->nodes.at[row];
        const struct node *addend = &part->nodes.at[row];
        node->self += addend->self;
        node->children += addend->children;
        node->calls = add_saturating(node->calls, addend->calls);
        node->inner_calls = add_saturating(node->inner_calls, addend->inner_calls);
        if (part->has_calls && part->view->whole > 0)
            counted_cost_add(&sum->counted_costs[row], graph_get_counted_cost(part, row));
    }
    VEC_EACH (addend, part->edges) {
        struct edge *edge = graph_intern_edge(sum, addend->caller, addend->callee);
        edge->calls = add_saturating(edge->calls, addend->calls);
        if (!edge_has_cost(part, addend))
            continue;
        edge->has_own_cost = true;
        edge->self += addend->self;
        edge->children += addend->children;
    }
}

void graph_collect_runs(struct graph *graph, const struct view *view,
                        const struct graph_options *options)
{
    if (view->totals != TOTALS_MIXED &&
        !(profile_has_mixed_runs(view->profile) && view->profile->calls.totals.count)) {
        graph_collect(graph, view, options);
        return;
    }
    VIEW_PARTS(parts);
    view_split_by_class(view, &parts);
    graph_init(graph, view);
    graph->counted_costs = NEW(&graph->arena, struct counted_cost, graph->row_count);
    for (uint32_t i = 0; i < parts.count; i++) {
        GRAPH(part);
        graph_collect(&part, &parts.at[i], options);
        graph_find_cycles(&part);
        graph_propagate(&part);
        add_graph(graph, &part);
    }
    graph_sort(graph, options);
}

void graph_build(struct graph *graph, const struct view *view)
{
    graph_collect_runs(graph, view, &(struct graph_options){});
    graph_find_cycles(graph);
    graph_propagate(graph);
}

static bool has_arcs_without_stacks(const struct run *run, const void *)
{
    return (run->flags & RUN_HAS_VALUES) && run->inclusive_method != INCLUSIVE_STACKS &&
           (run->inclusive_method != INCLUSIVE_NONE || (run->flags & RUN_COUNTS_CALLS));
}

pk_error *view_init_for_graph(struct view *view, struct names *names, const pk_query *query)
{
    TRY(view_init(view, names, query));
    if (!query->inlines)
        return nullptr;
    if (view->totals != TOTALS_EXACT && view->profile->arcs.count) {
        SCRATCH(scratch);
        uint32_t count;
        const char *runs =
            profile_list_runs(view->profile, has_arcs_without_stacks, nullptr, &scratch, &count);
        return error_create(PK_ERROR_MISMATCH,
                            "a call graph with --inlines needs call stacks, but %s %s only "
                            "caller-callee pairs. 'profkit flat --inlines' works",
                            count ? runs : "the metric", count > 1 ? "have" : "has");
    }
    view->totals = TOTALS_EXACT; /* an inline chain is a short stack */
    return nullptr;
}
