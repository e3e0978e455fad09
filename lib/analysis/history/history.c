#include "history.h"

#include "bin_uncertainty.h"
#include "function_selection.h"
#include "name_filter.h"
#include "run_stacks.h"
#include "view_costs.h"

/* A table of one run that is the sum of all: it has each item's sample cost, and `is_exact`. */
static struct cost_table build_summed_table(const struct view *view,
                                            const struct history_functions *functions,
                                            struct arena *arena)
{
    const double *self = view_weigh_rows(view, arena, &view_metric(view)->samples);
    struct run_costs sums = {.totals = NEW(arena, double, 1)};
    VEC_PUSH(arena, sums.runs, 0);
    for (uint32_t row = 0; row < view->rows.count; row++)
        VEC_PUSH(arena, sums.costs, {0, row, self[row]});
    sums.totals[0] = view->shown;
    return view_build_cost_table(view, &sums, functions->item_of_row, functions->items.count,
                                 arena);
}

struct series_builder {
    uint32_t *run_indexes; /* nullptr for a dense series */
    double *values;
    uint32_t count, run_end; /* `run_end` follows the last run index that was counted */
};

/* Counts the runs of each item. Those that most runs have get a dense series, which is smaller. */
static struct series_builder *allocate_series(const struct history *history,
                                              struct run_stack_reader *reader, struct arena *arena)
{
    const uint32_t item_count = history->functions.self_item_count;
    const index_vec *runs = &history->points.runs;
    struct series_builder *builders = NEW(reader->arena, struct series_builder, item_count);
    for (uint32_t index = 0; index < runs->count; index++) {
        const stack_cost_vec *costs = read_run_stacks(reader, runs->at[index]);
        VEC_EACH (cost, *costs) {
            struct series_builder *builder =
                &builders[history->functions.item_of_row[reader->view->leaf_row[cost->stack]]];
            builder->count += builder->run_end != index + 1;
            builder->run_end = index + 1;
        }
    }
    for (uint32_t item = 0; item < item_count; item++) {
        const size_t count = builders[item].count;
        const bool is_dense =
            count * (sizeof(double) + sizeof(uint32_t)) >= runs->count * sizeof(double);
        builders[item] = (struct series_builder){is_dense ? nullptr : NEW(arena, uint32_t, count),
                                                 NEW(arena, double, is_dense ? runs->count : count),
                                                 is_dense ? runs->count : 0};
    }
    return builders;
}

static inline void add_to_series(struct series_builder *builder, uint32_t run_index, double cost)
{
    if (builder->run_indexes && builder->run_end != run_index + 1) {
        builder->run_indexes[builder->count++] = run_index;
        builder->run_end = run_index + 1;
    }
    builder->values[builder->run_indexes ? builder->count - 1 : run_index] += cost;
}

static struct cost_table build_cost_table(const struct history *history, const struct view *view,
                                          struct arena *arena)
{
    SCRATCH(scratch);
    struct run_stack_reader reader = run_stack_reader_create(view, &scratch);
    const index_vec *runs = &history->points.runs;
    struct series_builder *builders = allocate_series(history, &reader, arena);
    double *totals = NEW(arena, double, runs->count);
    for (uint32_t index = 0; index < runs->count; index++) {
        const stack_cost_vec *costs = read_run_stacks(&reader, runs->at[index]);
        VEC_EACH (cost, *costs) {
            add_to_series(&builders[history->functions.item_of_row[view->leaf_row[cost->stack]]],
                          index, cost->cost);
            totals[index] += cost->cost;
        }
    }
    const struct cost_table sums = build_summed_table(view, &history->functions, &scratch);
    const uint32_t item_count = history->functions.self_item_count;
    struct cost_series *items = NEW(arena, struct cost_series, item_count);
    for (uint32_t item = 0; item < item_count; item++)
        items[item] = (struct cost_series){builders[item].run_indexes, builders[item].values,
                                           builders[item].count, sums.items[item].sample_cost};
    return (struct cost_table){runs->count,
                               item_count,
                               items,
                               {nullptr, totals, runs->count, sums.total.sample_cost},
                               sums.is_exact};
}

static number_map find_saturated_points(const struct history *history, const struct view *view,
                                        struct arena *arena)
{
    number_map saturated_points = {};
    const struct column *column = find_saturated_column(view);
    if (!column)
        return saturated_points;
    SCRATCH(scratch);
    const struct history_points *points = &history->points;
    struct run_stack_reader reader = run_stack_reader_create(view, &scratch);
    reader.column = column;
    for (uint32_t point = 0; point < points->values.count; point++)
        for (uint32_t i = points->first_run.at[point]; i < points->first_run.at[point + 1]; i++) {
            const stack_cost_vec *counts = read_run_stacks(&reader, points->runs.at[i]);
            VEC_EACH (count, *counts) {
                const uint32_t item = history->functions.item_of_row[view->leaf_row[count->stack]];
                *map_slot(arena, &saturated_points, pair_key(item, point)) = 0;
                *map_slot(arena, &saturated_points,
                          pair_key(history->functions.self_item_count, point)) = 0;
            }
        }
    return saturated_points;
}

static double *compute_unresolved_shares(const struct history *history, struct arena *arena)
{
    SCRATCH(scratch);
    const struct view *view = &history->unselected_view;
    const struct history_points *points = &history->points;
    struct run_stack_reader reader = run_stack_reader_create(view, &scratch);
    bool *is_unresolved = NEW(&scratch, bool, view->rows.count), has_unresolved = false;
    for (uint32_t row = 0; row < view->rows.count; row++)
        has_unresolved |= is_unresolved[row] =
            view->profile->functions.at[view->rows.at[row].function].linkage == LINKAGE_NO_SYMBOL;
    double *shares = NEW(arena, double, points->values.count);
    for (uint32_t point = 0; has_unresolved && point < points->values.count; point++) {
        double total = 0, unresolved = 0;
        for (uint32_t i = points->first_run.at[point]; i < points->first_run.at[point + 1]; i++) {
            const stack_cost_vec *costs = read_run_stacks(&reader, points->runs.at[i]);
            VEC_EACH (cost, *costs) {
                total += fabs(cost->cost);
                unresolved += is_unresolved[view->leaf_row[cost->stack]] ? fabs(cost->cost) : 0;
            }
        }
        shares[point] = total > 0 ? unresolved / total : 0;
    }
    return shares;
}

/* An item with a self cost is selected already. One without, such as main(), may have a total. */
static pk_error *select_items(struct history *history, struct arena *arena, const char *expressions)
{
    SCRATCH(scratch);
    const struct view *view = &history->unselected_view;
    bool *matches = nullptr, has_match = false;
    TRY(match_functions(view->names, expressions, "--function", &scratch, &matches));
    history->is_item_selected = NEW(arena, bool, history->functions.items.count);
    for (uint32_t row = 0; row < view->rows.count; row++) {
        uint32_t item = history->functions.item_of_row[row];
        if (!matches || matches[view->rows.at[row].function] ||
            item < history->functions.self_item_count)
            history->is_item_selected[item] = has_match = true;
    }
    return has_match || !expressions
               ? nullptr
               : error_create(PK_ERROR_MISMATCH, "--function %s matches no function at any point",
                              quote_expressions(&scratch, expressions));
}

pk_error *history_build(struct history *history, struct arena *arena, struct view *view,
                        const pk_query *query, const char *key)
{
    *history = (struct history){*view, profile_get_text(view->profile, view_metric(view)->name),
                                profile_get_text(view->profile, view_metric(view)->unit)};
    history->unselected_view.arena = (struct arena){};
    TRY(history_points_build(&history->points, arena, view, key));
    TRY(view_select_functions(view, query, true));
    history->functions = match_history_functions(view, &history->points, arena);
    history->costs = (struct cost_history){
        build_cost_table(history, view, arena), history->points.values.count,
        history->points.first_run.at, find_saturated_points(history, view, arena)};
    history->unresolved_shares = compute_unresolved_shares(history, arena);
    return select_items(history, arena, query->function);
}

bool history_has_symbol_mismatch(const struct history *history, uint32_t point)
{
    return point &&
           fabs(history->unresolved_shares[point] - history->unresolved_shares[point - 1]) > 0.5;
}
