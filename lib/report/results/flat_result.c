#include "flat_result.h"

#include "bin_uncertainty.h"
#include "column_values.h"
#include "query_views.h"
#include "spread.h"

pk_flat_row create_flat_row(struct labels *labels, const struct metric_list *metrics,
                            const struct flat_row *row)
{
    const struct column_values values = create_column_values(
        metrics, (struct cost_pair){row->self, row->total}, row->operand_costs, labels->arena);
    const double counted_calls = row->counted.calls > 0 && metrics->columns.at->denominator == NONE
                                     ? (double)row->counted.calls
                                     : NAN;
    return (pk_flat_row){.key = create_row_key(labels, row->row),
                         .self = values.self[0],
                         .total = values.total[0],
                         .sample_count = row->samples,
                         .calls = row->calls,
                         .recursive_calls = row->calls < 0 ? -1 : row->recursive_calls,
                         .self_per_call = row->counted.self / counted_calls,
                         .total_per_call = row->counted.total / counted_calls,
                         .minimum = NAN,
                         .median = NAN,
                         .maximum = NAN,
                         .self_by_column = values.self,
                         .total_by_column = values.total,
                         .self_low = NAN,
                         .self_high = NAN};
}

pk_error *build_flat_result(struct result *result, const struct result_request *request)
{
    pk_flat_profile *object = (pk_flat_profile *)result;
    struct arena *arena = &result->arena;
    VIEW(view);
    struct flat flat;
    TRY(query_flat_profile(request->handle, request->query, get_request_snapshot_flags(request),
                           &view, &flat));
    summary_init_with_columns(&result->summary, arena, &flat.metrics);

    SCRATCH(scratch);
    const struct spread *spreads = nullptr;
    if (request->query->spread) {
        struct run_costs costs = run_costs_build(&view, &view_metric(&view)->samples, &scratch);
        spreads = spread_build(&view, &costs, &scratch);
    }
    const uint32_t count = limit_to_top(request->query, flat.rows.count);
    uint32_t *rows = NEW(&scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = flat.rows.at[i].row;
    struct labels labels;
    labels_init_in_arena(&labels, arena, request->handle->jobs, &view, rows, count);
    VEC_RESERVE(arena, object->rows, count);
    const struct bin_uncertainty uncertainty = compute_bin_uncertainty(&view, &scratch);
    for (uint32_t i = 0; i < count; i++) {
        pk_flat_row row = create_flat_row(&labels, &flat.metrics, &flat.rows.at[i]);
        if (flat.metrics.columns.at->denominator == NONE) {
            const struct cost_range range = get_self_cost_range(&uncertainty, rows[i], row.self);
            row.self_low = range.low;
            row.self_high = range.high;
        }
        if (spreads) {
            row.minimum = spreads[rows[i]].least;
            row.median = spreads[rows[i]].median;
            row.maximum = spreads[rows[i]].most;
        }
        VEC_PUSH(arena, object->rows, row);
    }
    return nullptr;
}
