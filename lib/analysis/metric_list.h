/* A list of metrics and ratios, as in --metric cycles,instructions/cycles. */
#pragma once

#include "view_data.h"

struct cost_pair {
    double self, total;
};

/* A metric that the list names. */
struct metric_operand {
    uint32_t metric;
    /* Set by flat_init(). The views of all operands have the same rows. */
    const struct view *view;
    bool has_totals;
};

/* An item of the list. */
struct metric_column {
    const char *name;                /* as the list spells it */
    uint32_t numerator, denominator; /* operands; `denominator` is NONE unless it is a ratio */
};

struct metric_list {
    VEC(struct metric_operand) operands; /* distinct, in order of first appearance */
    VEC(struct metric_column) columns;
};

/* Parses `text` against the metric names of `profile`, which may contain commas and slashes: each
 * name is the longest after which the rest parses. Returns nullptr, or else the name at which the
 * parse failed. That name is `text` itself if the list is malformed. */
const char *metric_list_parse(struct metric_list *list, const struct profile *profile,
                              const char *text, struct arena *arena);

/* Whether `list` is one metric and no ratio. */
static inline bool metric_list_is_single(const struct metric_list *list)
{
    return list->columns.count == 1 && list->columns.at->denominator == NONE;
}

static inline bool metric_column_has_totals(const struct metric_list *list,
                                            const struct metric_column *column)
{
    return list->operands.at[column->numerator].has_totals &&
           (column->denominator == NONE || list->operands.at[column->denominator].has_totals);
}

/* NaN if `denominator` is 0. */
double divide_costs(double numerator, double denominator);

/* The values of `column` for a row that has `operand_costs`. A value that is unknown is NaN. */
struct cost_pair metric_column_evaluate(const struct metric_list *list,
                                        const struct metric_column *column,
                                        const struct cost_pair *operand_costs);

/* Whether any operand has a cost in `operand_costs`, which may be nullptr. */
bool has_operand_cost(const struct metric_list *list, const struct cost_pair *operand_costs);
