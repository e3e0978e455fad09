#include "column_values.h"

#include "metric_columns.h"

static unsigned get_column_totals_flags(const struct metric_list *list,
                                        const struct metric_column *column)
{
    if (!metric_column_has_totals(list, column))
        return 0;
    const unsigned flags = get_totals_flags(list->operands.at[column->numerator].view);
    return column->denominator == NONE
               ? flags
               : flags | get_totals_flags(list->operands.at[column->denominator].view);
}

void summary_init_with_columns(struct result_summary *summary, struct arena *arena,
                               const struct metric_list *list)
{
    summary_init(summary, arena, list->operands.at->view,
                 get_column_totals_flags(list, list->columns.at));
    if (metric_list_is_single(list))
        return;
    summary->columns.count = 0;
    VEC_EACH (column, list->columns) {
        const struct column_sums sums = get_column_sums(list, column);
        VEC_PUSH(arena, summary->columns,
                 {arena_strdup(arena, column->name), get_column_unit(list, column, arena),
                  column->denominator != NONE, sums.grand_total, sums.filtered_total,
                  sums.percent_base, get_column_totals_flags(list, column)});
    }
    const pk_metric_column *first = summary->columns.at;
    pk_summary *record = &summary->record;
    record->metric = first->name;
    record->unit = first->unit;
    record->grand_total = first->grand_total;
    record->filtered_total = first->filtered_total;
    record->percent_base = first->percent_base;
    record->has_estimated_filters = find_estimated_operand(list)->estimated_classes;
    record->column_count = summary->columns.count;
}

struct column_values create_column_values(const struct metric_list *list, struct cost_pair costs,
                                          const struct cost_pair *operand_costs,
                                          struct arena *arena)
{
    const size_t count = list->columns.count;
    double *values = NEW(arena, double, 2 * count);
    for (size_t i = 0; i < count; i++) {
        const struct cost_pair pair = metric_column_evaluate(
            list, &list->columns.at[i], operand_costs ? operand_costs : &costs);
        values[i] = pair.self;
        values[count + i] = pair.total;
    }
    return (struct column_values){values, values + count};
}
