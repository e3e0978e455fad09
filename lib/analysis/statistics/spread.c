#include "spread.h"

#include "distributions.h"
#include "run_range.h"
#include "run_stacks.h"
#include <math.h>

struct collector {
    double *sums; /* by row, for the run at hand */
    bool *touched;
    index_vec rows;
    struct arena arena;
};

static void charge(struct collector *collector, uint32_t row, double value)
{
    collector->sums[row] += value;
    if (!collector->touched[row])
        VEC_PUSH(&collector->arena, collector->rows, row);
    collector->touched[row] = true;
}

bool *find_runs_without_metric(const struct profile *profile, const struct column *column,
                               struct arena *arena)
{
    bool *is_measured_with = NEW(arena, bool, profile->metrics.count); /* by default metric */
    bool *lacks_metric = NEW(arena, bool, profile->runs.count);
    for (uint32_t run = 0; run < profile->runs.count; run++) {
        const struct run_range range = VEC_RUN_RANGE(column->entries, run);
        if (range.first < range.end && profile->runs.at[run].default_metric != NONE)
            is_measured_with[profile->runs.at[run].default_metric] = true;
    }
    for (uint32_t run = 0; run < profile->runs.count && column->entries.count; run++) {
        const uint32_t metric = profile->runs.at[run].default_metric;
        lacks_metric[run] = metric != NONE && !is_measured_with[metric];
    }
    return lacks_metric;
}

struct run_costs run_costs_build(const struct view *view, const struct column *column,
                                 struct arena *arena)
{
    const struct profile *profile = view->profile;
    struct collector collector = {};
    ARENA_GUARD(&collector.arena);
    collector.sums = NEW(&collector.arena, double, view->rows.count);
    collector.touched = NEW(&collector.arena, bool, view->rows.count);
    struct run_stack_reader reader = run_stack_reader_create(view, &collector.arena);
    reader.column = column;
    struct run_costs result = {.start = NEW(arena, uint32_t, (size_t)profile->runs.count + 1),
                               .totals = NEW(arena, double, profile->runs.count)};
    const bool *lacks_metric = find_runs_without_metric(profile, column, &collector.arena);
    for (uint32_t run = 0; run < profile->runs.count; run++) {
        if (profile->runs.at[run].default_metric == NONE || lacks_metric[run])
            continue;
        const stack_cost_vec *stacks = read_run_stacks(&reader, run);
        VEC_EACH (cost, *stacks)
            charge(&collector,
                   view->context_row ? view->context_row[cost->context]
                                     : view->leaf_row[cost->stack],
                   cost->cost);
        VEC_EACH (row, collector.rows) {
            if (collector.sums[*row] != 0)
                VEC_PUSH(arena, result.costs, {result.runs.count, *row, collector.sums[*row]});
            result.totals[result.runs.count] += collector.sums[*row];
            collector.sums[*row] = collector.touched[*row] = 0;
        }
        collector.rows.count = 0;
        VEC_PUSH(arena, result.runs, run);
        result.start[result.runs.count] = result.costs.count;
    }
    result.by_row = VEC_GROUP_BY(arena, result.costs, row, view->rows.count);
    return result;
}

struct spread *spread_build(const struct view *view, const struct run_costs *costs,
                            struct arena *arena)
{
    SCRATCH(scratch);
    uint32_t runs = costs->runs.count;
    double *values = NEW(&scratch, double, runs);
    struct spread *spreads = NEW(arena, struct spread, view->rows.count);
    for (uint32_t row = 0; row < view->rows.count; row++) {
        uint32_t first = costs->by_row.start[row], count = costs->by_row.start[row + 1] - first;
        struct spread *spread = &spreads[row];
        if (count && count == runs)
            *spread = (struct spread){.least = INFINITY, .most = -INFINITY};
        for (uint32_t i = 0; i < count; i++) {
            values[i] = costs->costs.at[costs->by_row.members[first + i]].self;
            spread->least = fmin(spread->least, values[i]);
            spread->most = fmax(spread->most, values[i]);
            spread->mean += values[i];
        }
        spread->mean /= MAX(runs, 1);
        /* Most rows are in few runs: time must not grow with rows times runs. */
        if (count && 2 * count >= runs) {
            memset(values + count, 0, (runs - count) * sizeof *values);
            spread->median = compute_median(values, runs);
        }
    }
    return spreads;
}
