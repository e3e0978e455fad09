/* The input of every statistical test: costs per run, as plain arrays. An item is whatever has a
 * cost: a function, a line or a module. */
#pragma once

#include "base.h"

/* One item's cost in each run. A run that is not listed has cost 0. */
struct cost_series {
    const uint32_t *run_indexes; /* strictly ascending; nullptr means 0 to count - 1 */
    const double *values;
    uint32_t count;
    double sample_cost; /* the mean cost of one sample; 0 without sample counts */
    /* The fractions of its cost by which shared or saturated histogram bins allow the true cost to
     * be lower and higher. They are infinite if there is no such limit. */
    double removable_fraction, addable_fraction;
};

struct cost_table {
    uint32_t run_count, item_count;
    const struct cost_series *items;
    struct cost_series total; /* need not be the sum of the items: inclusive costs overlap */
    bool is_exact;            /* a count that has no measurement noise, such as calls */
};

static inline uint32_t series_get_run_index(const struct cost_series *series, uint32_t index)
{
    return series->run_indexes ? series->run_indexes[index] : index;
}

/* Index `item_count` is the total. */
static inline const struct cost_series *cost_table_get_series(const struct cost_table *table,
                                                              uint32_t index)
{
    return index < table->item_count ? &table->items[index] : &table->total;
}

/* An item without samples has the table's mean sample cost. */
static inline double cost_table_get_sample_cost(const struct cost_table *table, uint32_t index)
{
    double sample_cost = cost_table_get_series(table, index)->sample_cost;
    return sample_cost > 0 ? sample_cost : table->total.sample_cost;
}

static inline double series_compute_sum(const struct cost_series *series)
{
    double sum = 0;
    for (uint32_t i = 0; i < series->count; i++)
        sum += series->values[i];
    return sum;
}

/* Writes the cost of the first `run_count` runs, zeros included, to `values`. */
static inline void series_expand(const struct cost_series *series, double *values,
                                 uint32_t run_count)
{
    memset(values, 0, run_count * sizeof *values);
    for (uint32_t i = 0; i < series->count && series_get_run_index(series, i) < run_count; i++)
        values[series_get_run_index(series, i)] = series->values[i];
}
