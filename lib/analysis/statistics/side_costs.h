/* The costs per run of one side of a comparison: self or total, absolute or as shares. */
#pragma once

#include "view_costs.h"

struct side_costs {
    const struct view *view;
    index_vec runs;          /* of the profile, by run index of the table */
    struct cost_table table; /* always absolute */
    const double *wholes; /* by run index: its cost before filtering; nullptr unless normalized */
};

/* Self costs. `item_of_row` is as in view_build_cost_table(). */
struct side_costs side_costs_build(const struct view *view, const uint32_t *item_of_row,
                                   uint32_t item_count, struct arena *arena);

/* Replaces the self costs with totals, each run's by the method of its class. Every row must have
 * an item. `query` is the view's. */
PK_MUST_USE pk_error *side_costs_compute_totals(struct side_costs *costs, const pk_query *query,
                                                const uint32_t *item_of_row, struct arena *arena);

/* Sets `wholes`. Fails if a run has no cost. */
PK_MUST_USE pk_error *side_costs_enable_shares(struct side_costs *costs, struct arena *arena);

/* Returns `table`, whose runs are those of `costs`, in percent of each run if `wholes` is set. */
struct cost_table side_costs_scale_table(const struct side_costs *costs, struct cost_table table,
                                         struct arena *arena);
