/* The table columns of a list of metrics, which flat profiles and annotations share. */
#pragma once

#include "metric_list.h"
#include "table.h"
#include "units.h"

/* The unit of `column`: "count/nanoseconds" for a ratio. */
const char *get_column_unit(const struct metric_list *list, const struct metric_column *column,
                            struct arena *arena);

/* The view of an operand whose filters are estimated, or else that of the first. */
const struct view *find_estimated_operand(const struct metric_list *list);

/* The sums over the whole profile, or for a ratio their quotients. */
struct column_sums {
    double grand_total, filtered_total, percent_base;
};

struct column_sums get_column_sums(const struct metric_list *list,
                                   const struct metric_column *column);

/* The values of the first column, for a row that has `costs` in the first operand. `operand_costs`
 * is nullptr if `list` is single. */
struct cost_pair get_first_column_costs(const struct metric_list *list, struct cost_pair costs,
                                        const struct cost_pair *operand_costs);

/* Adds to the report header what page_heading(), given the first operand, leaves out. */
void write_metric_list_header(struct page *page, const struct metric_list *list);

/* Machine-readable: self:NAME, total:NAME and unit:NAME for each column; none if `list` is single.
 */
void table_add_plain_metric_columns(struct table *table, const struct metric_list *list);
void table_add_plain_metric_cells(struct table *table, const struct metric_list *list,
                                  const struct cost_pair *operand_costs);

/* Human-readable, for a list that is not single. */
struct metric_layout {
    const struct metric_list *list;
    struct value_range *ranges; /* by operand */
    bool has_leading_share;     /* of the first operand, if only ratios would show it */
    bool has_amounts;           /* a narrow terminal has only percentages */
};

struct metric_layout metric_layout_create(struct page *page, const struct metric_list *list,
                                          bool is_fractional);

/* Call it for each row, before the columns are added. */
void metric_layout_add_row(struct metric_layout *layout, const struct cost_pair *operand_costs);

void table_add_metric_columns(struct table *table, const struct metric_layout *layout);

/* The cells are empty if `operand_costs` is nullptr. */
void table_add_metric_cells(struct table *table, const struct metric_layout *layout,
                            const struct cost_pair *operand_costs);

/* "cycles 40.4%, instructions/cycles 1.92": the self costs of a row. */
const char *describe_metric_costs(const struct metric_list *list,
                                  const struct cost_pair *operand_costs, struct arena *arena);
