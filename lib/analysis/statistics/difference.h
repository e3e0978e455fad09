/* A change in cost per run with its interval and verdict, and the rules that comparisons and
 * histories share: the multiple-testing correction, the sampling noise and the gate. */
#pragma once

#include "base.h"

enum { BASE, NEW_SIDE, SIDES };

enum verdict { VERDICT_SAME, VERDICT_SLOWER, VERDICT_FASTER, VERDICT_NEW, VERDICT_GONE };

struct difference {
    double mean[SIDES];
    double low, high; /* the simultaneous 95% interval of the change; infinite if unknown */
    enum verdict verdict;
    bool is_unbounded; /* a saturated histogram bin may hide an increase of any size */
};

static inline double difference_get_change(const struct difference *difference)
{
    return difference->mean[NEW_SIDE] - difference->mean[BASE];
}

/* Widens the interval by the amounts by which histogram bins allow each side's true mean to be
 * lower and higher. They may be infinite. */
void difference_widen_interval(struct difference *difference, const double removable[SIDES],
                               const double addable[SIDES]);

/* Sets the verdict from the interval, and clamps `low` to the loss of the whole base cost. A total
 * is never new or gone. */
void difference_assign_verdict(struct difference *difference, bool is_total);

/* Weighted Bonferroni correction: the levels of the total and of all items add up to under 5%.
 * `cost_share` is the item's fraction of the cost of all `item_count` items. */
double get_total_significance();
double get_item_significance(double cost_share, uint32_t item_count);

/* The same level, divided equally among `test_count` tests. */
double get_unweighted_significance(uint32_t test_count);

/* The half-width of the interval of a difference of means if sample counts are Poisson and there is
 * no other noise. `critical_value` is of the normal distribution. */
double compute_sampling_margin(const double mean[SIDES], const double sample_cost[SIDES],
                               const uint32_t run_count[SIDES], double critical_value);

/* In ascending severity: the status of a gate is the maximum over its items and the total. */
enum gate_status { GATE_PASSED, GATE_INCONCLUSIVE, GATE_FAILED };

/* A change above `threshold`, in cost per run, fails if it is beyond noise and is otherwise
 * inconclusive. A smaller one is inconclusive if it `is_unbounded`. */
enum gate_status difference_evaluate_gate(const struct difference *difference, double threshold);
