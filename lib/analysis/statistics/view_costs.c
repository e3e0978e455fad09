#include "view_costs.h"

#include "bin_uncertainty.h"

static uint32_t get_item(const uint32_t *item_of_row, uint32_t row)
{
    return item_of_row ? item_of_row[row] : row;
}

static void fill_series(struct cost_series *items, uint32_t item_count,
                        const struct run_costs *costs, const uint32_t *item_of_row,
                        struct arena *arena)
{
    SCRATCH(scratch);
    uint32_t *offsets = NEW(&scratch, uint32_t, (size_t)item_count + 1);
    VEC_EACH (cost, costs->costs)
        if (get_item(item_of_row, cost->row) != NONE)
            offsets[get_item(item_of_row, cost->row) + 1]++;
    uint32_t *run_indexes = NEW(arena, uint32_t, costs->costs.count);
    double *values = NEW(arena, double, costs->costs.count);
    for (uint32_t item = 0; item < item_count; item++) {
        offsets[item + 1] += offsets[item];
        items[item] = (struct cost_series){run_indexes + offsets[item], values + offsets[item]};
    }
    VEC_EACH (cost, costs->costs) {
        uint32_t item = get_item(item_of_row, cost->row);
        if (item == NONE)
            continue;
        struct cost_series *series = &items[item];
        if (!series->count || series->run_indexes[series->count - 1] != cost->run)
            run_indexes[offsets[item] + series->count++] = cost->run;
        values[offsets[item] + series->count - 1] += cost->self;
    }
}

void cost_table_replace_items(struct cost_table *table, const struct run_costs *costs,
                              uint32_t item_count, struct arena *arena)
{
    struct cost_series *items = NEW(arena, struct cost_series, item_count);
    fill_series(items, item_count, costs, nullptr, arena);
    /* Any item's inclusive cost may contain a saturated bin. */
    for (uint32_t item = 0; isinf(table->total.addable_fraction) && item < item_count; item++)
        items[item].addable_fraction = INFINITY;
    table->items = items;
    table->item_count = item_count;
}

static void set_sample_cost(struct cost_series *series, double sample_count)
{
    series->sample_cost = sample_count > 0 ? fabs(series_compute_sum(series)) / sample_count : 0;
}

static void set_bin_fractions(const struct view *view, const uint32_t *item_of_row,
                              struct cost_series *items, struct cost_series *total)
{
    SCRATCH(scratch);
    const struct bin_uncertainty uncertainty = compute_bin_uncertainty(view, &scratch);
    for (uint32_t row = 0; row < view->rows.count; row++) {
        const struct cost_range offsets = get_self_cost_range(&uncertainty, row, 0);
        if (isinf(offsets.high))
            total->addable_fraction = INFINITY;
        const uint32_t item = get_item(item_of_row, row);
        const double cost = item == NONE ? 0 : series_compute_sum(&items[item]);
        if (cost > 0) {
            items[item].removable_fraction -= offsets.low / cost;
            items[item].addable_fraction += offsets.high / cost;
        }
    }
}

struct cost_table view_build_cost_table(const struct view *view, const struct run_costs *costs,
                                        const uint32_t *item_of_row, uint32_t item_count,
                                        struct arena *arena)
{
    const struct column *sample_column = view_sample_counts(view);
    const char *unit = profile_get_text(view->profile, view_metric(view)->unit);
    struct cost_series *items = NEW(arena, struct cost_series, item_count);
    fill_series(items, item_count, costs, item_of_row, arena);
    double *totals = NEW(arena, double, costs->runs.count);
    for (uint32_t run = 0; run < costs->runs.count; run++)
        totals[run] = costs->totals[run];
    struct cost_table table = {.run_count = costs->runs.count,
                               .item_count = item_count,
                               .items = items,
                               .total = {.values = totals, .count = costs->runs.count},
                               .is_exact = !sample_column && !strstr(unit, "second")};
    if (!sample_column)
        return table;

    SCRATCH(scratch);
    const double *row_samples = view_weigh_rows(view, &scratch, sample_column);
    double *item_samples = NEW(&scratch, double, item_count), total_samples = 0;
    for (uint32_t row = 0; row < view->rows.count; row++) {
        if (get_item(item_of_row, row) != NONE)
            item_samples[get_item(item_of_row, row)] += fabs(row_samples[row]);
        total_samples += fabs(row_samples[row]);
    }
    for (uint32_t item = 0; item < item_count; item++)
        set_sample_cost(&items[item], item_samples[item]);
    set_sample_cost(&table.total, total_samples);
    if (has_significant_bin_uncertainty(view))
        set_bin_fractions(view, item_of_row, items, &table.total);
    return table;
}
