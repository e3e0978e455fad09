/* Two sets of runs, item by item: which changes exceed the noise. docs/compare.md has the method.
 */
#pragma once

#include "arena.h"
#include "cost_series.h"
#include "difference.h"

/* What the intervals cover. */
enum noise_model {
    NOISE_RUNS,  /* the variance between runs, and at least the sampling noise */
    NOISE_ITEMS, /* one run a side: the variance between items, and at least the sampling noise */
    NOISE_SAMPLING, /* one run a side, and too few items for that: the sampling noise only */
    NOISE_NONE,     /* one run a side of an exact metric */
    NOISE_UNKNOWN,  /* one run a side of a noisy metric without sample counts */
};

/* A change on the logarithmic scale, and the variance that its estimate would have with one run a
 * side. The variance is infinite if the test does not apply. */
struct effect_size {
    double change, unit_variance;
};

struct item_comparison {
    struct difference difference;
    double significance;                   /* of each of the item's tests */
    struct effect_size absolute, relative; /* relative to the unchanged items of the same runs */
};

struct table_comparison {
    enum noise_model noise;
    uint32_t item_count;
    struct item_comparison *items; /* index `item_count` is the total */
};

/* The tables have the same items in the same order. */
struct table_comparison compare_cost_tables(const struct cost_table tables[SIDES],
                                            struct arena *arena);

enum { REQUIRED_RUNS_MAX = 100'000 };

/* Returns the number of runs a side, above `current_run_count`, that finds a change of the
 * estimated size with a probability of 90%; or 0 if that exceeds REQUIRED_RUNS_MAX. */
uint32_t estimate_required_runs(const struct item_comparison *item, uint32_t current_run_count);
