#include "side_costs.h"

#include "bin_uncertainty.h"
#include "flat.h"
#include "run_range.h"
#include "run_view.h"

/* Shares are multiples of its inverse, so that their sums are exact and equal shares of an exact
 * metric have equal means. */
static constexpr double SHARE_RESOLUTION = 0x1p30;

struct side_costs side_costs_build(const struct view *view, const uint32_t *item_of_row,
                                   uint32_t item_count, struct arena *arena)
{
    SCRATCH(scratch);
    struct run_costs costs = run_costs_build(view, &view_metric(view)->samples, &scratch);
    struct side_costs result = {
        view, .table = view_build_cost_table(view, &costs, item_of_row, item_count, arena)};
    VEC_APPEND(arena, result.runs, costs.runs.at, costs.runs.count);
    return result;
}

pk_error *side_costs_compute_totals(struct side_costs *costs, const pk_query *query,
                                    const uint32_t *item_of_row, struct arena *arena)
{
    const struct view *view = costs->view;
    SCRATCH(scratch);
    struct module_selection modules;
    TRY(match_modules(view->profile, query->module, &scratch, &modules));
    struct run_projector projector =
        run_projector_create_for_view(&scratch, view, item_of_row, costs->table.item_count);
    VIEW(by_function);
    struct run_projector function_projector = {};
    if (view_has_arc_totals(view) && (view->by != PK_BY_FUNCTION || view->inlines)) {
        pk_query function_query = *query;
        function_query.by = PK_BY_FUNCTION;
        function_query.inlines = false;
        TRY(view_init(&by_function, view->names, &function_query));
        function_projector =
            run_projector_create_for_view(&scratch, &by_function, nullptr, by_function.rows.count);
    }
    struct run_costs totals = {};
    for (uint32_t run = 0; run < costs->runs.count; run++) {
        VIEW(run_view);
        VIEW(function_view);
        run_view_init_from_source(&run_view, &projector, costs->runs.at[run]);
        if (function_projector.source)
            run_view_init_from_source(&function_view, &function_projector, costs->runs.at[run]);
        const struct flat_row *rows =
            flat_compute_rows(&run_view, &function_view, &modules, &run_view.arena);
        for (uint32_t row = 0; row < run_view.rows.count; row++)
            if (rows[row].total != 0)
                VEC_PUSH(&scratch, totals.costs,
                         {run, projector.items.ids.at[row], rows[row].total});
    }
    cost_table_replace_items(&costs->table, &totals, costs->table.item_count, arena);
    return nullptr;
}

pk_error *side_costs_enable_shares(struct side_costs *costs, struct arena *arena)
{
    const struct profile *profile = costs->view->profile;
    double *wholes = NEW(arena, double, costs->runs.count);
    SCRATCH(scratch);
    const struct run_costs kept =
        costs->view->is_relative
            ? run_costs_build(costs->view, &view_metric(costs->view)->samples, &scratch)
            : (struct run_costs){};
    for (uint32_t i = 0; i < costs->runs.count; i++) {
        if (costs->view->is_relative)
            wholes[i] = fabs(kept.totals[i]);
        else
            VEC_EACH_OF_RUN (entry, view_metric(costs->view)->samples.entries, costs->runs.at[i])
                wholes[i] += fabs((double)entry->value);
        if (wholes[i] == 0)
            return error_create(
                PK_ERROR_MISMATCH,
                "--normalize divides by each run's cost, but '%s' has no cost in the metric %s. "
                "Omit that run",
                profile_get_text(profile, profile->runs.at[costs->runs.at[i]].path),
                profile_get_text(profile, view_metric(costs->view)->name));
    }
    costs->wholes = wholes;
    return nullptr;
}

static struct cost_series convert_to_shares(struct cost_series series, const double *wholes,
                                            double mean_scale, struct arena *arena)
{
    double *shares = NEW(arena, double, series.count);
    for (uint32_t i = 0; i < series.count; i++) {
        double share = series.values[i] / wholes[series_get_run_index(&series, i)];
        shares[i] = round(100 * share * SHARE_RESOLUTION) / SHARE_RESOLUTION;
    }
    series.values = shares;
    series.sample_cost *= mean_scale;
    return series;
}

struct cost_table side_costs_scale_table(const struct side_costs *costs, struct cost_table table,
                                         struct arena *arena)
{
    if (!costs->wholes)
        return table;
    /* The variance of a share is inversely proportional to its run's length. */
    double mean_scale = 0;
    for (uint32_t run = 0; run < table.run_count; run++)
        mean_scale += 100 / costs->wholes[run] / table.run_count;
    struct cost_series *items = NEW(arena, struct cost_series, table.item_count);
    for (uint32_t item = 0; item < table.item_count; item++)
        items[item] = convert_to_shares(table.items[item], costs->wholes, mean_scale, arena);
    /* A saturated bin makes the divisor a lower bound, so any share may be too high. */
    if (find_saturated_column(costs->view) &&
        compute_bin_uncertainty(costs->view, arena).saturated_counts)
        for (uint32_t item = 0; item < table.item_count; item++)
            items[item].removable_fraction = INFINITY;
    table.items = items;
    table.total = convert_to_shares(table.total, costs->wholes, mean_scale, arena);
    return table;
}
