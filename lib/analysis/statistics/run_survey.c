#include "run_survey.h"

#include "view_costs.h"

/* Ties go to the lower row key, so that the result does not depend on the order of the inputs. */
static void update_top_row(struct run_summary *summary, const struct view *view,
                           const struct run_cost *cost)
{
    if (cost->self > summary->top_cost ||
        (summary->top_row != NONE && cost->self == summary->top_cost &&
         compare_row_keys(view, cost->row, summary->top_row) < 0)) {
        summary->top_row = cost->row;
        summary->top_cost = cost->self;
    }
}

struct run_survey run_survey_build(const struct view *view, struct arena *arena)
{
    SCRATCH(scratch);
    struct run_costs costs = run_costs_build(view, &view_metric(view)->samples, &scratch);
    struct cost_table table =
        view_build_cost_table(view, &costs, nullptr, view->rows.count, &scratch);
    struct outlier_analysis outliers = find_outliers(&table, &scratch);
    struct run_survey survey = {.median_total = outliers.median_total,
                                .outlier_count = outliers.outlier_count};
    for (uint32_t run = 0; run < costs.runs.count; run++) {
        struct run_summary summary = {costs.runs.at[run], costs.totals[run], NONE,
                                      .outlier = outliers.runs[run]};
        for (uint32_t i = costs.start[run]; i < costs.start[run + 1]; i++)
            update_top_row(&summary, view, &costs.costs.at[i]);
        VEC_PUSH(arena, survey.runs, summary);
    }
    return survey;
}

index_vec list_survey_rows(const struct run_survey *survey, struct arena *arena)
{
    index_vec rows = {};
    VEC_EACH (run, survey->runs) {
        if (run->top_row != NONE)
            VEC_PUSH(arena, rows, run->top_row);
        if (run->outlier.item != NONE)
            VEC_PUSH(arena, rows, run->outlier.item);
    }
    return rows;
}
