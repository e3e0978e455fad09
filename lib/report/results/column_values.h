/* The columns of a list of metrics, in the result objects that have one. */
#pragma once

#include "metric_list.h"
#include "result.h"

/* summary_init() for a result that has the columns of `list`. */
void summary_init_with_columns(struct result_summary *summary, struct arena *arena,
                               const struct metric_list *list);

/* The `self_by_column` and `total_by_column` of a record. */
struct column_values {
    const double *self, *total;
};

/* The parameters are those of get_first_column_costs(). */
struct column_values create_column_values(const struct metric_list *list, struct cost_pair costs,
                                          const struct cost_pair *operand_costs,
                                          struct arena *arena);
