#include "ranking.h"

#include <math.h>

const char *row_symbol(const struct view *view, uint32_t row)
{
    uint32_t function = view->rows.at[row].function;
    return function == NONE
               ? ""
               : profile_get_text(view->profile, view->profile->functions.at[function].name);
}

static double shown_total(const struct node *node)
{
    return fabs(shown_self(node) + shown_children(node));
}

static int compare_nodes(const void *context, uint32_t left, uint32_t right)
{
    const struct graph *graph = context;
    const struct node *a = &graph->nodes.at[left], *b = &graph->nodes.at[right];
    int order = ORDER(shown_total(b), shown_total(a));
    if (order || left >= graph->row_count || right >= graph->row_count)
        return order ? order : ORDER(left < graph->row_count, right < graph->row_count);
    const char *a_name = row_symbol(graph->view, left), *b_name = row_symbol(graph->view, right);
    order = ORDER(*a_name == '_', *b_name == '_');
    order = order ? order : ORDER(b->calls, a->calls);
    order = order ? order : strcmp(a_name, b_name);
    return order ? order : ORDER(graph->address_rank[left], graph->address_rank[right]);
}

struct ranking ranking_build(const struct graph *graph, struct arena *arena)
{
    uint32_t count = graph->nodes.count;
    struct ranking ranking = {NEW(arena, uint32_t, count), NEW(arena, uint32_t, count)};
    for (uint32_t node = 0; node < count; node++)
        ranking.nodes[node] = node;
    sort_ids(ranking.nodes, count, compare_nodes, graph);
    for (uint32_t i = 0; i < count; i++)
        ranking.index[ranking.nodes[i]] = i + 1;
    return ranking;
}

/* Rising: a call of itself, calls within a cycle, then the others by cost. */
static int compare_edges(const void *context, uint32_t left, uint32_t right)
{
    const struct graph *graph = context;
    const struct edge *a = &graph->edges.at[left], *b = &graph->edges.at[right];
    int order = ORDER(a->caller != a->callee, b->caller != b->callee);
    order = order ? order : ORDER(!edge_is_inner(graph, a), !edge_is_inner(graph, b));
    order = order ? order : ORDER(edge_total(a), edge_total(b));
    return order ? order : ORDER(a->calls, b->calls);
}

static int compare_edges_falling(const void *graph, uint32_t left, uint32_t right)
{
    return -compare_edges(graph, left, right);
}

static int compare_members(const void *context, uint32_t left, uint32_t right)
{
    const struct graph *graph = context;
    const struct node *a = &graph->nodes.at[left], *b = &graph->nodes.at[right];
    int order = ORDER(shown_total(b), shown_total(a));
    order = order ? order
                  : ORDER(add_saturating(b->calls, b->inner_calls),
                          add_saturating(a->calls, a->inner_calls));
    return order ? order : ORDER(graph->address_rank[left], graph->address_rank[right]);
}

static void sorted_group(const struct graph *graph, const struct groups *groups, uint32_t group,
                         id_order *compare, struct arena *arena, index_vec *out)
{
    out->count = 0;
    VEC_APPEND(arena, *out, groups->members + groups->start[group],
               groups->start[group + 1] - groups->start[group]);
    sort_ids(out->at, out->count, compare, graph);
}

void ranking_callers(const struct graph *graph, uint32_t row, struct arena *arena, index_vec *out)
{
    sorted_group(graph, &graph->callers, row, compare_edges, arena, out);
}

void ranking_callees(const struct graph *graph, uint32_t row, struct arena *arena, index_vec *out)
{
    sorted_group(graph, &graph->callees, row, compare_edges_falling, arena, out);
}

void ranking_members(const struct graph *graph, uint32_t cycle, struct arena *arena, index_vec *out)
{
    sorted_group(graph, &graph->members, cycle, compare_members, arena, out);
}
