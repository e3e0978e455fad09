/* A view run by run: each run's costs, and each row's spread over the runs.
 * The profile must have been read with KEEP_RUNS. */
#pragma once

#include "sort.h"
#include "view.h"
#include <math.h>

struct run_cost {
    uint32_t run, row;
    double self;
};

struct run_costs {
    index_vec runs; /* those that measure the metric; `run` below is an index into this */
    VEC(struct run_cost) costs; /* run after run, without zeros */
    uint32_t *start;            /* by run: its first cost; one more marks the end */
    double *totals;             /* by run */
    struct groups by_row;       /* of `costs` */
};

/* Returns, by run, whether it measures code but not the metric of `column`, so that its cost is
 * unknown and not 0: it has no value, and neither has any run with the same default metric. */
bool *find_runs_without_metric(const struct profile *profile, const struct column *column,
                               struct arena *arena);

struct run_costs run_costs_build(const struct view *view, const struct column *column,
                                 struct arena *arena);

/* Of a row's self cost over the runs; a run without it counts as 0. */
struct spread {
    double least, median, most, mean;
};

/* By row. */
struct spread *spread_build(const struct view *view, const struct run_costs *costs,
                            struct arena *arena);

/* How far the costliest run lies above the mean, as a share of the mean. */
static inline double spread_imbalance(const struct spread *spread)
{
    return spread->mean > 0 ? spread->most / spread->mean - 1 : NAN;
}
