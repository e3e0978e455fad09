/* Order statistics, Student's t distribution and margins of error. */
#pragma once

#include "base.h"

/* The number of degrees of freedom that selects the normal distribution. */
static constexpr uint32_t NORMAL_DISTRIBUTION = UINT32_MAX;

/* The relative standard deviation of a run's cost that is assumed where the runs are too few to
 * measure it. */
static constexpr double PRIOR_RELATIVE_NOISE = 0.1;

/* Returns the value of zero-based `rank`, which is below `count`. Partitions `values` around it. */
double select_order_statistic(double *values, size_t count, size_t rank);

/* Returns 0 if `count` is 0. Reorders `values`. */
double compute_median(double *values, size_t count);

/* Returns P(|T| > t) under Student's t distribution. `degrees_of_freedom` is at least 1. */
double compute_tail_probability(double t, uint32_t degrees_of_freedom);

/* The inverse of compute_tail_probability(), for a `significance` in (0, 1). */
double compute_critical_value(double significance, uint32_t degrees_of_freedom);

/* A direct-mapped cache of critical values, for one thread. Zero-initialize it. */
struct critical_value_cache {
    struct critical_value_entry {
        uint32_t level, degrees_of_freedom;
        double value;
    } entries[509];
};

/* Rounds `significance` down to a power of 2^(1/4), so that similar levels share an entry. */
double get_critical_value(struct critical_value_cache *cache, double significance,
                          uint32_t degrees_of_freedom);

/* An estimate of a variance, and the variance that PRIOR_RELATIVE_NOISE implies on that scale. */
struct variance_estimate {
    double variance;
    uint32_t degrees_of_freedom; /* at least 1 */
    double prior_variance;
};

/* Returns the half-width of a t interval. At 1 or 2 degrees of freedom Student's t allows for noise
 * of several hundred percent, so the result is capped by the interval that includes the prior as
 * two more degrees of freedom. */
double compute_margin(struct critical_value_cache *cache, double significance,
                      struct variance_estimate estimate);
