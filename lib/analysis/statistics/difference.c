#include "difference.h"

#include <math.h>

/* Below the promised 5%, since the tests are approximate. */
static constexpr double FAMILY_SIGNIFICANCE = 0.04;
/* The fractions of FAMILY_SIGNIFICANCE for the total, for the items in proportion to their cost,
 * and for the items equally. */
static constexpr double TOTAL_FRACTION = 0.25;
static constexpr double PROPORTIONAL_FRACTION = 0.6;
static constexpr double EQUAL_FRACTION = 0.15;

static bool is_rounding_error(const struct difference *difference)
{
    return fabs(difference_get_change(difference)) <= 1e-14 * fabs(difference->mean[BASE]);
}

void difference_widen_interval(struct difference *difference, const double removable[SIDES],
                               const double addable[SIDES])
{
    difference->low -= removable[NEW_SIDE] + addable[BASE];
    difference->high += addable[NEW_SIDE] + removable[BASE];
    difference->is_unbounded = isinf(addable[NEW_SIDE] + removable[BASE]);
}

void difference_assign_verdict(struct difference *difference, bool is_total)
{
    const double *mean = difference->mean;
    if (mean[BASE] >= 0 && mean[NEW_SIDE] >= 0 && isfinite(difference->low))
        difference->low = fmax(difference->low, 0 - mean[BASE]);
    if (!(difference->low > 0 || difference->high < 0) || is_rounding_error(difference))
        difference->verdict = VERDICT_SAME;
    else if (!is_total && mean[BASE] == 0)
        difference->verdict = VERDICT_NEW;
    else if (!is_total && mean[NEW_SIDE] == 0)
        difference->verdict = VERDICT_GONE;
    else
        difference->verdict = difference->low > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

double get_total_significance()
{
    return FAMILY_SIGNIFICANCE * TOTAL_FRACTION;
}

double get_item_significance(double cost_share, uint32_t item_count)
{
    return FAMILY_SIGNIFICANCE * (PROPORTIONAL_FRACTION * cost_share + EQUAL_FRACTION / item_count);
}

double get_unweighted_significance(uint32_t test_count)
{
    return FAMILY_SIGNIFICANCE / test_count;
}

/* The larger of the variances under the null hypothesis and at the observed means holds also where
 * one side has few samples. */
double compute_sampling_margin(const double mean[SIDES], const double sample_cost[SIDES],
                               const uint32_t run_count[SIDES], double critical_value)
{
    double pooled_mean =
        (fabs(mean[BASE]) * run_count[BASE] + fabs(mean[NEW_SIDE]) * run_count[NEW_SIDE]) /
        ((double)run_count[BASE] + run_count[NEW_SIDE]);
    double null_variance = 0, observed_variance = 0, continuity_correction = 0;
    for (unsigned side = 0; side < SIDES; side++) {
        double resolution = sample_cost[side] / run_count[side];
        null_variance += resolution * pooled_mean;
        observed_variance += resolution * fabs(mean[side]);
        continuity_correction += resolution / 4;
    }
    return critical_value * sqrt(fmax(null_variance, observed_variance)) + continuity_correction;
}

enum gate_status difference_evaluate_gate(const struct difference *difference, double threshold)
{
    if (difference_get_change(difference) <= threshold || is_rounding_error(difference))
        return difference->is_unbounded ? GATE_INCONCLUSIVE : GATE_PASSED;
    return difference->verdict == VERDICT_SAME ? GATE_INCONCLUSIVE : GATE_FAILED;
}
