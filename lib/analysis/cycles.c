/* Cycles and the callees-first order: Tarjan's search, with its own stack, since a call chain may
 * be deeper than ours. The order of the search is gprof's, so that cycles get the same numbers. */
#include "cycles.h"

struct step {
    uint32_t row, edges_left;
};

struct search {
    struct graph *graph;
    struct arena arena;
    uint32_t *entered, *lowest; /* by row; `lowest` is NONE once the row is in the order */
    uint32_t entered_count;
    VEC(struct step) path;
    index_vec open;
    uint32_t *head; /* by row: the first-entered member of its cycle, or NONE */
};

static void enter(struct search *search, uint32_t row)
{
    search->entered[row] = search->lowest[row] = search->entered_count++;
    VEC_PUSH(&search->arena, search->open, row);
    VEC_PUSH(&search->arena, search->path, {row, search->graph->callees.start[row + 1]});
}

static void close_component(struct search *search, uint32_t head)
{
    uint32_t first = search->open.count - 1;
    while (search->open.at[first] != head)
        first--;
    for (uint32_t i = first; i < search->open.count; i++) {
        uint32_t row = search->open.at[i];
        search->lowest[row] = NONE;
        search->head[row] = first + 1 < search->open.count ? head : NONE;
        VEC_PUSH(&search->graph->arena, search->graph->order, row);
    }
    search->open.count = first;
}

static void search_from(struct search *search, uint32_t start)
{
    const struct graph *graph = search->graph;
    enter(search, start);
    while (search->path.count) {
        struct step *step = &search->path.at[search->path.count - 1];
        uint32_t row = step->row;
        if (step->edges_left == graph->callees.start[row]) {
            search->path.count--;
            if (search->lowest[row] == search->entered[row])
                close_component(search, row);
            continue;
        }
        uint32_t callee = graph->edges.at[graph->callees.members[step->edges_left - 1]].callee;
        if (search->entered[callee] == NONE) {
            enter(search, callee); /* the edge is looked at again on the way back */
        } else {
            search->lowest[row] = MIN(search->lowest[row], search->lowest[callee]);
            step->edges_left--;
        }
    }
}

static void add_cycle_nodes(struct graph *graph, const uint32_t *head)
{
    for (uint32_t i = 0; i < graph->row_count; i++) {
        uint32_t row = graph->by_address[i];
        if (head[row] == row) {
            graph->nodes.at[row].cycle = graph->nodes.count;
            VEC_PUSH(&graph->arena, graph->nodes, {.cycle = graph->nodes.count, .fraction = 1});
        }
    }
    VEC_EACH (row, graph->order) {
        if (head[*row] == NONE)
            continue;
        struct node *member = &graph->nodes.at[*row];
        member->cycle = graph->nodes.at[head[*row]].cycle;
        struct node *cycle = &graph->nodes.at[member->cycle];
        cycle->self += member->self;
        cycle->calls = add_saturating(cycle->calls, member->calls);
    }
    VEC_EACH (edge, graph->edges) {
        if (edge->caller == edge->callee || !edge_is_inner(graph, edge))
            continue;
        struct node *cycle = &graph->nodes.at[graph->nodes.at[edge->callee].cycle];
        cycle->calls = add_saturating(cycle->calls, -edge->calls);
        cycle->inner_calls = add_saturating(cycle->inner_calls, edge->calls);
    }
}

void graph_find_cycles(struct graph *graph)
{
    graph->callees = VEC_GROUP_BY(&graph->arena, graph->edges, caller, graph->row_count);
    graph->callers = VEC_GROUP_BY(&graph->arena, graph->edges, callee, graph->row_count);
    struct search search = {.graph = graph};
    ARENA_GUARD(&search.arena);
    search.entered = arena_indexes(&search.arena, graph->row_count);
    search.lowest = arena_indexes(&search.arena, graph->row_count);
    search.head = arena_indexes(&search.arena, graph->row_count);
    for (uint32_t i = 0; i < graph->row_count; i++)
        if (search.entered[graph->by_address[i]] == NONE)
            search_from(&search, graph->by_address[i]);
    if (graph_has_cycle_nodes(graph))
        add_cycle_nodes(graph, search.head);
    graph->members = group_by(&graph->arena, graph->row_count ? &graph->nodes.at->cycle : nullptr,
                              sizeof(struct node), graph->row_count, graph->nodes.count);
}

uint32_t *graph_rank_units(const struct graph *graph, struct arena *arena, uint32_t *unit_count)
{
    uint32_t *ranks = NEW(arena, uint32_t, graph->row_count);
    *unit_count = 0;
    VEC_EACH (row, graph->order) {
        *unit_count +=
            row == graph->order.at || graph_unit(graph, *row) != graph_unit(graph, row[-1]);
        ranks[*row] = *unit_count - 1;
    }
    return ranks;
}
