#include "tree.h"

#include "cycles.h"
#include <math.h>

/* A cost below this share of the whole follows only its likeliest caller, and a path ends at this
 * depth. Together they bound the size of an estimated tree. */
static constexpr double SPLIT_SHARE_MIN = 1e-4;
enum { ESTIMATED_DEPTH_MAX = 256, ESTIMATED_DEPTH_MIN = 16, ESTIMATED_NODES = 2 << 20 };

static uint32_t child(struct tree *tree, struct arena *arena, uint32_t parent, uint32_t row)
{
    struct tree_node key = {.parent = parent, .row = row};
    if (!tree->has_duplicate_paths)
        return TABLE_INTERN(arena, tree->nodes, &key, offsetof(struct tree_node, self));
    VEC_PUSH(arena, tree->nodes, key);
    return tree->nodes.count - 1;
}

static void follow_stacks(struct tree *tree, struct arena *arena, const struct view *view)
{
    const struct profile *profile = view->profile;
    SCRATCH(scratch);
    bool *used = NEW(&scratch, bool, profile->stacks.count);
    for (uint32_t id = profile->stacks.count; id--;) {
        used[id] |= view->self[id] != 0;
        if (used[id] && profile->stacks.at[id].parent != NONE)
            used[profile->stacks.at[id].parent] = true;
    }
    tree->node_of_stack = arena_indexes(arena, profile->stacks.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        if (!used[id])
            continue;
        const struct stack *stack = &profile->stacks.at[id];
        uint32_t node = stack->parent == NONE ? NONE : tree->node_of_stack[stack->parent];
        for (uint32_t i = view->chain_start[stack->location];
             i < view->chain_start[stack->location + 1]; i++)
            node = child(tree, arena, node, view->chains.at[i]);
        if (node >= tree->nodes.count)
            node = child(tree, arena, NONE, view->leaf_row[id]);
        tree->node_of_stack[id] = node;
        tree->nodes.at[node].self += view->self[id];
    }
}

struct estimate {
    struct tree *tree;
    struct arena *arena;
    struct graph graph;
    double *weights; /* by edge: how much of its callee it explains; 0 if it would close a cycle */
    uint32_t *likeliest; /* by row: its heaviest edge in, or NONE */
    uint32_t path[ESTIMATED_DEPTH_MAX];
    double smallest_split;
    uint32_t depth_limit; /* lower where very many rows have a cost */
};

/* Within a cycle, only calls that lead away from where it is entered are followed. */
static uint32_t *depths_in_cycles(struct graph *graph)
{
    uint32_t *depths = arena_indexes(&graph->arena, graph->row_count);
    index_vec queue = {};
    VEC_EACH (edge, graph->edges) {
        if (!edge_is_inner(graph, edge) && depths[edge->callee] == NONE) {
            depths[edge->callee] = 0;
            VEC_PUSH(&graph->arena, queue, edge->callee);
        }
    }
    for (uint32_t next = 0; next < queue.count; next++) {
        uint32_t row = queue.at[next];
        for (uint32_t k = graph->callees.start[row]; k < graph->callees.start[row + 1]; k++) {
            uint32_t callee = graph->edges.at[graph->callees.members[k]].callee;
            if (depths[callee] == NONE) {
                depths[callee] = depths[row] + 1;
                VEC_PUSH(&graph->arena, queue, callee);
            }
        }
    }
    return depths;
}

static void weigh_edges(struct estimate *e)
{
    struct graph *graph = &e->graph;
    e->weights = NEW(&graph->arena, double, graph->edges.count);
    e->likeliest = arena_indexes(&graph->arena, graph->row_count);
    const uint32_t *depths = depths_in_cycles(graph);
    for (uint32_t id = 0; id < graph->edges.count; id++) {
        const struct edge *edge = &graph->edges.at[id];
        if (edge_is_inner(graph, edge) && depths[edge->caller] >= depths[edge->callee])
            continue;
        const bool has_weighted_cost = graph->view->estimated_classes
                                           ? edge_has_cost(graph, edge)
                                           : graph->totals == TOTALS_MEASURED;
        e->weights[id] = has_weighted_cost ? edge_total(edge) : (double)edge->calls;
        uint32_t *best = &e->likeliest[edge->callee];
        if (e->weights[id] > (*best == NONE ? 0 : e->weights[*best]))
            *best = id;
    }
}

/* Shares `cost`, which belongs to path[0], among the callers of path[depth - 1]. */
static void climb(struct estimate *e, uint32_t depth, double cost)
{
    const struct graph *graph = &e->graph;
    uint32_t row = e->path[depth - 1], likeliest = e->likeliest[row];
    if (likeliest == NONE || depth == e->depth_limit) {
        uint32_t node = NONE;
        while (depth)
            node = child(e->tree, e->arena, node, e->path[--depth]);
        e->tree->nodes.at[node].self += cost;
        return;
    }
    double left = cost, weight = 0;
    uint32_t first = graph->callers.start[row];
    uint32_t end = cost < 2 * e->smallest_split ? first : graph->callers.start[row + 1];
    for (uint32_t k = first; k < end; k++)
        weight += e->weights[graph->callers.members[k]];
    for (uint32_t k = first; k < end; k++) {
        uint32_t edge = graph->callers.members[k];
        double share = floor(cost * (e->weights[edge] / weight)); /* whole counts stay whole */
        if (edge == likeliest || share < e->smallest_split)
            continue;
        e->path[depth] = graph->edges.at[edge].caller;
        climb(e, depth + 1, share);
        left -= share;
    }
    e->path[depth] = graph->edges.at[likeliest].caller;
    climb(e, depth + 1, left);
}

static void estimate_deinit(struct estimate *estimate)
{
    graph_deinit(&estimate->graph);
}

static void estimate_stacks(struct tree *tree, struct arena *arena, const struct view *view)
{
    CLEANUP(estimate_deinit)
    struct estimate e = {tree, arena, .smallest_split = fmax(view->whole * SPLIT_SHARE_MIN, 1)};
    /* Not propagated, so that an edge inside a cycle keeps what was measured on it. */
    graph_collect(&e.graph, view, &(struct graph_options){});
    graph_find_cycles(&e.graph);
    weigh_edges(&e);
    uint32_t costly = 1;
    VEC_EACH (node, e.graph.nodes)
        costly += node->self != 0;
    e.depth_limit = MIN(MAX(ESTIMATED_NODES / costly, ESTIMATED_DEPTH_MIN), ESTIMATED_DEPTH_MAX);
    for (uint32_t i = 0; i < e.graph.row_count; i++) {
        e.path[0] = e.graph.by_address[i];
        if (e.graph.nodes.at[e.path[0]].self != 0)
            climb(&e, 1, e.graph.nodes.at[e.path[0]].self);
    }
}

void tree_build(struct tree *tree, struct arena *arena, const struct view *view)
{
    *tree = (struct tree){.estimated = view_has_arc_totals(view)};
    if (!tree->estimated) {
        follow_stacks(tree, arena, view);
        return;
    }
    VIEW_PARTS(parts);
    view_split_by_class(view, &parts);
    for (uint32_t i = 0; i < parts.count; i++)
        (view_has_arc_totals(&parts.at[i]) ? estimate_stacks : follow_stacks)(tree, arena,
                                                                              &parts.at[i]);
    tree->node_of_stack = nullptr;
}

void tree_build_unmerged(struct tree *tree, struct arena *arena, const struct view *view)
{
    if (view_has_arc_totals(view)) {
        tree_build(tree, arena, view);
        return;
    }
    *tree = (struct tree){.has_duplicate_paths = true};
    VEC_RESERVE(arena, tree->nodes, view->profile->stacks.count);
    follow_stacks(tree, arena, view);
}
