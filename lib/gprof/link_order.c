#include "link_order.h"

/* A cluster that outgrows a page gains nothing more from staying together. */
static constexpr double CLUSTER_SIZE_MAX = 4096;
static constexpr double USUAL_SIZE = 64;

/* A list of rows; the figures are kept at its first. */
struct cluster {
    uint32_t first, next, last;
    double heat, size;
};

static int compare_heat(const void *context, uint32_t a, uint32_t b)
{
    const struct cluster *clusters = context;
    return ORDER(clusters[b].heat, clusters[a].heat);
}

static int compare_density(const void *context, uint32_t a, uint32_t b)
{
    const struct cluster *clusters = context;
    return ORDER(clusters[b].heat / clusters[b].size, clusters[a].heat / clusters[a].size);
}

static double weight_of(const struct graph *graph, const struct edge *edge)
{
    return graph->has_calls ? (double)edge->calls : edge_total(edge);
}

static uint32_t likeliest_caller(const struct graph *graph, uint32_t row)
{
    const struct edge *best = nullptr;
    for (uint32_t k = graph->callers.start[row]; k < graph->callers.start[row + 1]; k++) {
        const struct edge *edge = &graph->edges.at[graph->callers.members[k]];
        if (edge->caller != row && weight_of(graph, edge) > (best ? weight_of(graph, best) : 0))
            best = edge;
    }
    return best ? best->caller : NONE;
}

/* Calls only order the functions that have the same time, such as none. */
static struct cluster *make_clusters(const struct graph *graph, struct arena *arena)
{
    const struct view *view = graph->view;
    struct cluster *clusters = NEW(arena, struct cluster, graph->row_count);
    uint64_t next_address = 0;
    for (uint32_t i = graph->row_count; i--;) {
        uint32_t row = graph->by_address[i];
        const struct node *node = &graph->nodes.at[row];
        uint64_t address = view->profile->functions.at[view->rows.at[row].function].address;
        bool ran = node->calls || graph->callees.start[row] != graph->callees.start[row + 1];
        clusters[row] = (struct cluster){
            row, NONE, row, node->self + 1e-12 * ((double)node->calls + ran),
            next_address > address ? (double)(next_address - address) : USUAL_SIZE};
        next_address = address;
    }
    return clusters;
}

static void append(struct cluster *clusters, uint32_t front, uint32_t back)
{
    clusters[clusters[front].last].next = back;
    clusters[front].last = clusters[back].last;
    clusters[front].heat += clusters[back].heat;
    clusters[front].size += clusters[back].size;
    for (uint32_t row = back; row != NONE; row = clusters[row].next)
        clusters[row].first = front;
}

index_vec link_order(const struct graph *graph, struct arena *arena)
{
    struct cluster *clusters = make_clusters(graph, arena);
    index_vec hot = {}, heads = {}, order = {};
    for (uint32_t row = 0; row < graph->row_count; row++)
        if (clusters[row].heat > 0)
            VEC_PUSH(arena, hot, row);
    sort_ids(hot.at, hot.count, compare_heat, clusters);
    VEC_EACH (row, hot) {
        uint32_t caller = likeliest_caller(graph, *row), own = clusters[*row].first;
        uint32_t callers = caller == NONE ? own : clusters[caller].first;
        if (callers != own && clusters[callers].size <= CLUSTER_SIZE_MAX &&
            clusters[own].size <= CLUSTER_SIZE_MAX)
            append(clusters, callers, own);
    }
    for (uint32_t i = 0; i < graph->row_count; i++)
        if (clusters[graph->by_address[i]].first == graph->by_address[i] &&
            clusters[graph->by_address[i]].heat > 0)
            VEC_PUSH(arena, heads, graph->by_address[i]);
    sort_ids(heads.at, heads.count, compare_density, clusters);
    for (uint32_t i = 0; i < graph->row_count; i++)
        if (clusters[graph->by_address[i]].first == graph->by_address[i] &&
            !(clusters[graph->by_address[i]].heat > 0))
            VEC_PUSH(arena, heads, graph->by_address[i]);
    VEC_EACH (head, heads)
        for (uint32_t row = *head; row != NONE; row = clusters[row].next)
            VEC_PUSH(arena, order, row);
    return order;
}
