#include "graph.h"

#include "stack_walk.h"
#include <math.h>

static constexpr size_t EDGE_KEY = offsetof(struct edge, calls);

struct edge *graph_intern_edge(struct graph *graph, uint32_t caller, uint32_t callee)
{
    struct edge key = {.caller = caller, .callee = callee};
    uint32_t id = TABLE_INTERN(&graph->arena, graph->edges, &key, EDGE_KEY);
    return &graph->edges.at[id];
}

void graph_add_calls(struct graph *graph, uint32_t caller, uint32_t callee, int64_t calls)
{
    struct node *node = &graph->nodes.at[callee];
    int64_t *count = caller == callee ? &node->inner_calls : &node->calls;
    *count = add_saturating(*count, calls);
    if (caller != NONE) {
        struct edge *edge = graph_intern_edge(graph, caller, callee);
        edge->calls = add_saturating(edge->calls, calls);
    }
}

static void collect_arcs(struct graph *graph, const struct graph_options *options)
{
    const struct view *view = graph->view;
    const struct profile *profile = view->profile;
    size_t likely = MIN(profile->arcs.count, 4 * (size_t)graph->row_count);
    VEC_RESERVE(&graph->arena, graph->edges, likely);
    index_reserve(&graph->arena, &graph->edges.index, likely);
    for (uint32_t id = 0; id < profile->arcs.count; id++) {
        const struct arc *arc = &profile->arcs.at[id];
        int64_t calls = column_get_total(&profile->calls, id);
        int64_t cost =
            graph->totals == TOTALS_MEASURED ? column_get_total(&view_metric(view)->arcs, id) : 0;
        uint32_t caller = options->caller_of
                              ? options->caller_of(view, arc)
                              : view_outer_row(view, profile_get_call_site(profile, arc));
        uint32_t callee = view_outer_row(view, arc->callee);
        if ((!calls && !cost) || callee == NONE || !view_keeps_context(view, arc->context) ||
            (options->keeps_arc && !options->keeps_arc(options->context, caller, callee)))
            continue;
        graph->has_calls |= calls != 0;
        graph_add_calls(graph, caller, callee, calls);
        if (cost && caller != NONE)
            graph_intern_edge(graph, caller, callee)->children += (double)cost;
    }
}

/* The rows get their totals here, since the filters may have broken the cycles that those count on.
 */
static void collect_estimated_arcs(struct graph *graph, const struct filter_estimate *estimate)
{
    const struct view *view = graph->view;
    graph->has_calls = view->profile->calls.totals.count;
    VEC_EACH (arc, estimate->arcs) {
        const uint32_t caller = view_get_arc_row(view, arc->site),
                       callee = view_get_arc_row(view, arc->callee);
        graph_add_calls(graph, caller, callee, round_saturating(arc->calls));
        if (caller == NONE)
            continue;
        struct edge *edge = graph_intern_edge(graph, caller, callee);
        edge->children += arc->cost;
        edge->has_own_cost |= graph->totals == TOTALS_MEASURED ||
                              (graph->totals == TOTALS_ESTIMATED && !arc->is_inner);
        graph->nodes.at[caller].children += arc->is_inner || caller == callee ? 0 : arc->cost;
    }
    VEC_EACH (member, estimate->member_totals) {
        struct node *node = &graph->nodes.at[view_get_arc_row(view, member->location)];
        node->children = fmax(node->children, member->total - node->self);
    }
}

static void collect_stacks(struct graph *graph, const struct graph_options *options)
{
    SCRATCH(scratch);
    const double *totals = stack_row_totals(graph->view, &scratch);
    for (uint32_t row = 0; row < graph->row_count; row++)
        graph->nodes.at[row].children = totals[row] - graph->nodes.at[row].self;
    stack_edge_table edges = stack_edges(graph->view, &scratch);
    VEC_EACH (found, edges) {
        if ((found->total == 0 && found->self == 0) ||
            (options->keeps_arc &&
             !options->keeps_arc(options->context, found->caller, found->callee)))
            continue;
        struct edge *edge = graph_intern_edge(graph, found->caller, found->callee);
        edge->self = found->self;
        edge->children = found->total - found->self;
    }
}

static uint64_t row_address(const struct view *view, uint32_t row)
{
    const struct row_key *key = &view->rows.at[row];
    return key->address || key->function == NONE
               ? key->address
               : view->profile->functions.at[key->function].address;
}

static int compare_keys(const void *view, uint32_t a, uint32_t b)
{
    return compare_row_keys(view, a, b);
}

static void sort_by_address(struct graph *graph)
{
    SCRATCH(scratch);
    struct keyed *rows = NEW(&scratch, struct keyed, graph->row_count);
    for (uint32_t row = 0; row < graph->row_count; row++)
        rows[row] = (struct keyed){row_address(graph->view, row), row};
    sort_keyed(rows, graph->row_count);
    graph->by_address = NEW(&graph->arena, uint32_t, graph->row_count);
    graph->address_rank = NEW(&graph->arena, uint32_t, graph->row_count);
    for (uint32_t first = 0, end = 0; first < graph->row_count; first = end) {
        for (; end < graph->row_count && rows[end].key == rows[first].key; end++)
            graph->by_address[end] = rows[end].id;
        sort_ids(graph->by_address + first, end - first, compare_keys, graph->view);
    }
    for (uint32_t i = 0; i < graph->row_count; i++)
        graph->address_rank[graph->by_address[i]] = i;
}

/* Estimates are sums of fractions. In a fixed order they do not depend on that of the inputs. */
static void sort_edges(struct graph *graph)
{
    SCRATCH(scratch);
    uint32_t count = graph->edges.count;
    struct keyed *order = NEW(&scratch, struct keyed, count);
    struct edge *edges = NEW(&scratch, struct edge, count);
    for (uint32_t id = 0; id < count; id++) {
        edges[id] = graph->edges.at[id];
        order[id] = (struct keyed){
            pair_key(graph->address_rank[edges[id].caller], graph->address_rank[edges[id].callee]),
            id};
    }
    sort_keyed(order, count);
    for (uint32_t id = 0; id < count; id++)
        graph->edges.at[id] = edges[order[id].id];
    TABLE_REINDEX(&graph->arena, graph->edges, EDGE_KEY);
}

void graph_init(struct graph *graph, const struct view *view)
{
    *graph = (struct graph){.view = view, .totals = view->totals, .row_count = view->rows.count};
    VEC_RESERVE(&graph->arena, graph->nodes, (size_t)graph->row_count + 1);
    for (uint32_t row = 0; row < graph->row_count; row++)
        VEC_PUSH(&graph->arena, graph->nodes, {.cycle = NONE, .fraction = 1});
}

void graph_sort(struct graph *graph, const struct graph_options *options)
{
    sort_by_address(graph);
    if (!options->in_first_seen_order)
        sort_edges(graph);
}

void graph_collect(struct graph *graph, const struct view *view,
                   const struct graph_options *options)
{
    graph_init(graph, view);
    SCRATCH(scratch);
    const double *self = view_weigh_rows(view, &scratch, &view_metric(view)->samples);
    for (uint32_t row = 0; row < graph->row_count; row++)
        graph->nodes.at[row].self = self[row];
    if (view->estimated_classes)
        collect_estimated_arcs(graph, view_get_estimate(view));
    else
        collect_arcs(graph, options);
    if (graph->totals == TOTALS_EXACT)
        collect_stacks(graph, options);
    graph_sort(graph, options);
}

/* The fraction that a row or cycle inherits from its callers. */
static double inherited_fraction(const struct graph *graph, const uint32_t *rows, uint32_t count)
{
    int64_t calls = graph->nodes.at[graph_unit(graph, rows[0])].calls;
    double fraction = 0;
    for (uint32_t i = 0; calls && i < count; i++) {
        for (uint32_t k = graph->callers.start[rows[i] + 1]; k-- > graph->callers.start[rows[i]];) {
            const struct edge *edge = &graph->edges.at[graph->callers.members[k]];
            if (!edge_is_inner(graph, edge))
                fraction +=
                    graph->nodes.at[edge->caller].fraction * ((double)edge->calls / (double)calls);
        }
    }
    return fraction;
}

void graph_set_fractions(struct graph *graph, const bool *included, const bool *excluded)
{
    for (uint32_t end = graph->order.count, first; end; end = first) {
        uint32_t unit = graph_unit(graph, graph->order.at[end - 1]);
        for (first = end - 1; first && graph_unit(graph, graph->order.at[first - 1]) == unit;)
            first--;
        double fraction = inherited_fraction(graph, graph->order.at + first, end - first);
        graph->nodes.at[unit].fraction = fraction;
        for (uint32_t i = first; i < end; i++) {
            uint32_t row = graph->order.at[i];
            bool in = included && included[row], out = excluded && excluded[row];
            graph->nodes.at[row].fraction = fraction == 0 ? in || (!included && !out)
                                            : out && !in  ? 0
                                                          : fraction;
            if (unit != row && graph->nodes.at[row].fraction == 0)
                graph->nodes.at[unit].self -= graph->nodes.at[row].self;
        }
    }
}

/* Each call of a function is taken to cost its average. */
static void estimate_edge(struct edge *edge, const struct node *callee)
{
    double share =
        callee->calls && callee->fraction != 0 ? (double)edge->calls / (double)callee->calls : 0;
    edge->self = callee->self * share;
    edge->children = callee->children * share;
}

/* What the arcs of a row add up to. Those to itself count for nothing. */
struct flow {
    double in, in_from_outside; /* of its cycle */
    double out, out_of_cycle;
};

static struct flow *sum_flows(const struct graph *graph, struct arena *arena)
{
    struct flow *flows = NEW(arena, struct flow, graph->nodes.count);
    VEC_EACH (edge, graph->edges) {
        double cost = edge->caller == edge->callee ? 0 : edge_total(edge);
        flows[edge->callee].in += cost;
        flows[edge->caller].out += cost;
        if (edge_is_inner(graph, edge))
            continue;
        uint32_t cycle = graph->nodes.at[edge->caller].cycle;
        flows[graph_unit(graph, edge->callee)].in_from_outside += cost;
        flows[edge->caller].out_of_cycle += cost;
        if (cycle != NONE)
            flows[cycle].out_of_cycle += cost;
    }
    return flows;
}

/* A function in a cycle costs what the calls into it do, plus any stacks that begin in it. That is
 * exact unless a capture counts a stack once for each time that the function is on it; and then
 * the cycle's total is close. */
static double children_in_cycle(const struct node *row, const struct flow *flow,
                                const struct node *cycle, const struct flow *cycle_flow)
{
    double begun_inside = MAX(node_total(cycle) - cycle_flow->in_from_outside, 0);
    double total = MAX(flow->in, MIN(row->self + flow->out, flow->in + begun_inside));
    return MIN(MAX(total - row->self, flow->out_of_cycle), node_total(cycle) - row->self);
}

/* Nothing says how much of an arc's cost is the callee's own, so it gets the callee's average. */
static void measure_edge(struct edge *edge, const struct node *callee, double whole)
{
    double total = MIN(edge_total(edge), whole);
    double share = node_total(callee) > 0 ? callee->self / node_total(callee) : 0;
    edge->self = MIN(round(total * share), callee->self);
    edge->children = total - edge->self;
}

static void measure_totals(struct graph *graph)
{
    SCRATCH(scratch);
    const struct flow *flows = sum_flows(graph, &scratch);
    double whole = graph->view->whole;
    for (uint32_t id = graph->nodes.count; id--;) { /* cycles first */
        struct node *node = &graph->nodes.at[id];
        node->children = node->cycle == NONE || node->cycle == id
                             ? MIN(flows[id].out_of_cycle, whole - node->self)
                             : children_in_cycle(node, &flows[id], &graph->nodes.at[node->cycle],
                                                 &flows[node->cycle]);
    }
    VEC_EACH (edge, graph->edges)
        measure_edge(edge, &graph->nodes.at[edge->callee], whole);
}

static void estimate_totals(struct graph *graph)
{
    VEC_EACH (row, graph->order) {
        struct node *caller = &graph->nodes.at[*row];
        struct node *cycle = caller->cycle == NONE ? nullptr : &graph->nodes.at[caller->cycle];
        for (uint32_t k = graph->callees.start[*row + 1]; k-- > graph->callees.start[*row];) {
            struct edge *edge = &graph->edges.at[graph->callees.members[k]];
            if (edge_is_inner(graph, edge) || caller->fraction == 0 ||
                graph->nodes.at[edge->callee].fraction == 0)
                edge->self = edge->children = 0;
            else
                estimate_edge(edge, &graph->nodes.at[graph_unit(graph, edge->callee)]);
            caller->children += edge_total(edge);
            if (cycle)
                cycle->children += edge_total(edge);
        }
    }
}

/* Completes the cycles and edges of collect_estimated_arcs(). */
static void divide_estimated_edges(struct graph *graph)
{
    VEC_EACH (edge, graph->edges)
        if (graph->nodes.at[edge->caller].cycle != NONE && !edge_is_inner(graph, edge))
            graph->nodes.at[graph_unit(graph, edge->caller)].children += edge_total(edge);
    VEC_EACH (edge, graph->edges) {
        const struct node *callee =
            &graph->nodes.at[graph->totals == TOTALS_MEASURED ? edge->callee
                                                              : graph_unit(graph, edge->callee)];
        const double total = edge_total(edge);
        edge->self = node_total(callee) > 0
                         ? fmin(quantize_cost(total * (callee->self / node_total(callee))), total)
                         : 0;
        edge->children = total - edge->self;
    }
}

void graph_propagate(struct graph *graph)
{
    if (graph->view->estimated_classes && graph->totals != TOTALS_MIXED &&
        graph->totals != TOTALS_EXACT)
        divide_estimated_edges(graph);
    else if (graph->totals == TOTALS_MEASURED)
        measure_totals(graph);
    else if (graph->totals == TOTALS_ESTIMATED)
        estimate_totals(graph);
}

void graph_deinit(struct graph *graph)
{
    arena_deinit(&graph->arena);
}

/* Recursion may have been counted once per frame. */
static double cost_to_caller(const struct graph *graph, const struct edge *edge)
{
    return edge_is_inner(graph, edge)
               ? MIN(edge_total(edge), node_total(&graph->nodes.at[edge->caller]))
               : edge_total(edge);
}

double *graph_arc_costs(const struct graph *graph, struct arena *arena)
{
    const struct view *view = graph->view;
    const struct profile *profile = view->profile;
    const struct column *weights =
        graph->totals == TOTALS_MEASURED ? &view_metric(view)->arcs : &profile->calls;
    SCRATCH(scratch);
    uint32_t *edges = NEW(&scratch, uint32_t, profile->arcs.count);
    double *edge_weights = NEW(&scratch, double, graph->edges.count);
    for (uint32_t id = 0; id < profile->arcs.count; id++) {
        const struct arc *arc = &profile->arcs.at[id];
        struct edge key = {.caller = view_outer_row(view, profile_get_call_site(profile, arc)),
                           .callee = view_outer_row(view, arc->callee)};
        edges[id] = view_keeps_context(view, arc->context)
                        ? TABLE_FIND(graph->edges, &key, EDGE_KEY)
                        : NONE;
        if (edges[id] != NONE)
            edge_weights[edges[id]] += (double)column_get_total(weights, id);
    }
    double *costs = NEW(arena, double, profile->arcs.count);
    for (uint32_t id = 0; id < profile->arcs.count; id++)
        if (edges[id] != NONE && edge_weights[edges[id]] != 0)
            costs[id] = cost_to_caller(graph, &graph->edges.at[edges[id]]) *
                        ((double)column_get_total(weights, id) / edge_weights[edges[id]]);
    return costs;
}
