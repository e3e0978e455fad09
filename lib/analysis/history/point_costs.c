#include "point_costs.h"

#include "call_graph.h"
#include "sort.h"
#include <math.h>

struct point_cost_reader point_cost_reader_create(const struct history *history,
                                                  struct arena *arena)
{
    const struct view *view = &history->unselected_view;
    uint32_t *item_of_function = arena_indexes(arena, view->profile->functions.count);
    for (uint32_t row = 0; row < view->rows.count; row++)
        item_of_function[view->rows.at[row].function] = history->functions.item_of_row[row];
    return (struct point_cost_reader){
        history,
        run_stack_reader_create(view, arena),
        run_projector_create(arena, view->names, unify_functions(arena, view->profile)),
        item_of_function,
        id_subset_create(arena, history->functions.items.count),
        .last_stack_number = NEW(arena, uint64_t, history->functions.items.count)};
}

static struct point_cost *get_item_cost(struct point_cost_reader *reader, uint32_t item)
{
    uint32_t index = id_subset_intern(&reader->items, item);
    if (index == reader->costs.count)
        VEC_PUSH(reader->stacks.arena, reader->costs, {item});
    return &reader->costs.at[index];
}

static void add_row_total(struct point_cost_reader *reader, uint32_t row, double cost)
{
    uint32_t item = reader->history->functions.item_of_row[row];
    if (reader->last_stack_number[item] != reader->stack_number)
        get_item_cost(reader, item)->total += cost;
    reader->last_stack_number[item] = reader->stack_number;
}

static void add_stack_totals(struct point_cost_reader *reader, struct stack_cost cost)
{
    const struct view *view = reader->stacks.view;
    const struct stack *stacks = view->profile->stacks.at;
    reader->stack_number++;
    add_row_total(reader, view->leaf_row[cost.stack], cost.cost);
    for (uint32_t stack = cost.stack; stack != NONE; stack = stacks[stack].parent) {
        uint32_t location = stacks[stack].location;
        for (uint32_t i = view->chain_start[location]; i < view->chain_start[location + 1]; i++)
            add_row_total(reader, view->chains.at[i], cost.cost);
    }
}

/* Returns false if the run's arcs give no totals. A projection of a run has neither the filters
 * nor the inlined functions of the view. */
static bool add_arc_totals(struct point_cost_reader *reader, uint32_t run)
{
    const struct view *view = reader->stacks.view;
    if (view->filtered || view->inlines)
        return false;
    VIEW(run_view);
    GRAPH(graph);
    run_view_init(&run_view, &reader->projector, run, view->metric);
    graph_build(&graph, &run_view);
    for (uint32_t row = 0; row < graph.row_count; row++) {
        uint32_t item = reader->item_of_function[run_view.rows.at[row].function];
        double total = node_total(&graph.nodes.at[row]);
        if (item == NONE || total == 0)
            continue;
        get_item_cost(reader, item)->total += total;
    }
    return graph.totals != TOTALS_NONE;
}

/* Returns whether the run gives totals. */
static bool add_run_costs(struct point_cost_reader *reader, uint32_t run)
{
    const struct view *view = reader->stacks.view;
    const enum inclusive_method method = view->profile->runs.at[run].inclusive_method;
    const bool has_stacks = method == INCLUSIVE_STACKS && view_uses_method(view, INCLUSIVE_STACKS);
    const stack_cost_vec *costs = read_run_stacks(&reader->stacks, run);
    VEC_EACH (cost, *costs) {
        uint32_t item = reader->history->functions.item_of_row[view->leaf_row[cost->stack]];
        get_item_cost(reader, item)->self += cost->cost;
        if (has_stacks)
            add_stack_totals(reader, *cost);
    }
    return has_stacks || (method != INCLUSIVE_NONE && add_arc_totals(reader, run));
}

static int compare_point_costs(const void *left, const void *right)
{
    return ORDER(((const struct point_cost *)left)->item, ((const struct point_cost *)right)->item);
}

const point_cost_vec *read_point_costs(struct point_cost_reader *reader, uint32_t point)
{
    const struct history_points *points = &reader->history->points;
    id_subset_clear(&reader->items);
    reader->costs.count = 0;
    bool has_totals = true;
    for (uint32_t i = points->first_run.at[point]; i < points->first_run.at[point + 1]; i++)
        has_totals &= add_run_costs(reader, points->runs.at[i]);
    const uint32_t run_count = history_points_get_run_count(points, point);
    uint32_t count = 0;
    VEC_EACH (cost, reader->costs)
        if (cost->self != 0 || (has_totals && cost->total != 0))
            reader->costs.at[count++] = (struct point_cost){
                cost->item, cost->self / run_count, has_totals ? cost->total / run_count : NAN};
    reader->costs.count = count;
    if (count)
        sort_array(reader->costs.at, count, sizeof *reader->costs.at, compare_point_costs);
    return &reader->costs;
}
