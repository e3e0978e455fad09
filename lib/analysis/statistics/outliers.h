/* Runs that differ from the others in total cost or in an item's share. docs/compare.md has the
 * method. */
#pragma once

#include "arena.h"
#include "cost_series.h"

enum { OUTLIER_RUNS_MIN = 3 };

enum outlier_kind { OUTLIER_NONE, OUTLIER_SLOW, OUTLIER_FAST, OUTLIER_SHAPE };

struct outlier {
    enum outlier_kind kind;
    uint32_t item;              /* the item that contributes most to the deviation, or NONE */
    double share, median_share; /* of that item, for OUTLIER_SHAPE */
};

struct outlier_analysis {
    struct outlier *runs; /* by run */
    uint32_t outlier_count;
    double median_total;
};

/* Finds none among fewer than OUTLIER_RUNS_MIN runs. */
struct outlier_analysis find_outliers(const struct cost_table *table, struct arena *arena);
