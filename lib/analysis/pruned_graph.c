#include "pruned_graph.h"

#include <math.h>

struct graph_pruner {
    const struct graph *graph;
    struct graph_limits limits;
    struct arena *arena;
    struct pruned_graph result;
    bool *is_retained;    /* by row */
    uint32_t *visitor_of; /* by row: the callee whose search for a retained caller visited it */
};

static void retain_row(struct graph_pruner *pruner, uint32_t row)
{
    if (row >= pruner->graph->row_count || pruner->is_retained[row] ||
        pruner->result.rows.count == pruner->limits.node_count)
        return;
    pruner->is_retained[row] = true;
    VEC_PUSH(pruner->arena, pruner->result.rows, row);
}

/* An edge without a cost, such as one within a cycle, is significant. */
static bool is_significant(const struct graph_pruner *pruner, const struct edge *edge)
{
    return !edge_has_cost(pruner->graph, edge) ||
           fabs(edge_total(edge)) >= pruner->limits.minimum_edge_total;
}

static void retain_neighborhoods(struct graph_pruner *pruner, const struct graph_entries *entries)
{
    SCRATCH(scratch);
    bool *is_neighbor = NEW(&scratch, bool, pruner->graph->nodes.count);
    VEC_EACH (row, entries->selected)
        retain_row(pruner, *row);
    VEC_EACH (edge, pruner->graph->edges) {
        if (!is_significant(pruner, edge))
            continue;
        is_neighbor[edge->callee] |= pruner->is_retained[edge->caller];
        is_neighbor[edge->caller] |= pruner->is_retained[edge->callee];
    }
    VEC_EACH (row, entries->active)
        if (is_neighbor[*row])
            retain_row(pruner, *row);
}

/* `b` may be nullptr. */
static bool is_heavier(const struct edge *a, const struct edge *b)
{
    return !b ||
           (fabs(edge_total(a)) != fabs(edge_total(b)) ? fabs(edge_total(a)) > fabs(edge_total(b))
                                                       : a->calls > b->calls);
}

/* Follows the heaviest edges through pruned callers. Returns NONE if that finds no retained row. */
static uint32_t find_retained_ancestor(struct graph_pruner *pruner, uint32_t callee)
{
    const struct graph *graph = pruner->graph;
    uint32_t row = callee;
    do {
        pruner->visitor_of[row] = callee;
        const struct edge *heaviest = nullptr;
        for (uint32_t i = graph->callers.start[row]; i < graph->callers.start[row + 1]; i++) {
            const struct edge *edge = &graph->edges.at[graph->callers.members[i]];
            if (pruner->visitor_of[edge->caller] != callee && is_heavier(edge, heaviest))
                heaviest = edge;
        }
        row = heaviest ? heaviest->caller : NONE;
    } while (row != NONE && !pruner->is_retained[row]);
    return row;
}

static void retain_incoming_edges(struct graph_pruner *pruner, uint32_t callee)
{
    const struct graph *graph = pruner->graph;
    const struct edge *heaviest = nullptr;
    bool has_caller = false;
    for (uint32_t i = graph->callers.start[callee]; i < graph->callers.start[callee + 1]; i++) {
        const struct edge *edge = &graph->edges.at[graph->callers.members[i]];
        if (!pruner->is_retained[edge->caller])
            continue;
        if (is_significant(pruner, edge)) {
            VEC_PUSH(pruner->arena, pruner->result.edges, graph->callers.members[i]);
            has_caller |= edge->caller != callee;
        } else if (edge->caller != callee && is_heavier(edge, heaviest)) {
            heaviest = edge;
        }
    }
    if (has_caller)
        return;
    if (heaviest)
        VEC_PUSH(pruner->arena, pruner->result.edges, (uint32_t)(heaviest - graph->edges.at));
    const uint32_t ancestor = find_retained_ancestor(pruner, callee);
    if (ancestor != NONE && !(heaviest && heaviest->caller == ancestor))
        VEC_PUSH(pruner->arena, pruner->result.indirect_edges, {ancestor, callee});
}

struct pruned_graph prune_graph(const struct graph *graph, const struct graph_entries *entries,
                                bool includes_neighbors, struct graph_limits limits,
                                struct arena *arena)
{
    SCRATCH(scratch);
    struct graph_pruner pruner = {graph, limits, arena,
                                  .is_retained = NEW(&scratch, bool, graph->row_count),
                                  .visitor_of = arena_indexes(&scratch, graph->row_count)};
    if (includes_neighbors) {
        retain_neighborhoods(&pruner, entries);
    } else {
        VEC_EACH (row, entries->selected)
            if (fabs(node_total(&graph->nodes.at[*row])) >= limits.minimum_node_total)
                retain_row(&pruner, *row);
    }
    VEC_EACH (row, pruner.result.rows)
        retain_incoming_edges(&pruner, *row);
    pruner.result.active_row_count = list_active_rows(entries, graph, &scratch).count;
    return pruner.result;
}
