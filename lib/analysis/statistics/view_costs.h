/* Converts a view to the arrays that the statistical tests take. */
#pragma once

#include "cost_series.h"
#include "spread.h"

/* Builds the table of each item's self cost per run. `costs` is from run_costs_build() on `view`.
 * `item_of_row` maps each row to an item below `item_count`, or to NONE; rows of one item are
 * added. If it is nullptr, the items are the rows. */
struct cost_table view_build_cost_table(const struct view *view, const struct run_costs *costs,
                                        const uint32_t *item_of_row, uint32_t item_count,
                                        struct arena *arena);

/* Replaces the items with those of `costs->costs`, whose `row` is an item below `item_count`. They
 * have the table's mean sample cost. The other fields of `costs` are not read. */
void cost_table_replace_items(struct cost_table *table, const struct run_costs *costs,
                              uint32_t item_count, struct arena *arena);
