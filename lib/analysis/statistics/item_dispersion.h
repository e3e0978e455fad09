/* What the items say about the noise between two sides, if a side has too few runs to measure it.
 * It assumes that most items did not change. */
#pragma once

#include "cost_series.h"
#include "difference.h"

enum { DISPERSION_ITEMS_MAX = 30 };

struct log_ratio {
    uint32_t item;
    double value, sampling_variance;
    double sample_count; /* of both sides */
};

struct item_dispersion {
    double common_ratio; /* the median of the items' ratios of new to base cost */
    /* The ratios with the most samples, divided by `common_ratio`; none if too few items have
     * samples. */
    struct log_ratio residuals[DISPERSION_ITEMS_MAX + 1];
    uint32_t count;
    double robust_variance;
};

struct item_dispersion estimate_item_dispersion(const struct cost_table tables[SIDES]);

/* With one run a side: the squared coefficient of variation of a cost beyond sampling noise and the
 * run's speed, from the items other than `excluded_item`. */
double estimate_excess_variance(const struct item_dispersion *dispersion, uint32_t excluded_item);
