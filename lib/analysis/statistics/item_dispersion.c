#include "item_dispersion.h"

#include "distributions.h"
#include <math.h>

enum { ITEMS_MIN = 5, SAMPLES_PER_RUN_MIN = 10, BISECTION_STEPS = 20 };

/* A residual beyond this many robust standard deviations is a change, and not noise. */
static constexpr double RESIDUAL_MAX = 5;
/* A larger dispersion means that most items changed, as with other compiler options. */
static constexpr double EXCESS_VARIANCE_MAX = 0.3 * 0.3;
/* Limits the noise that is assumed to be below the resolution of the samples. */
static constexpr double HIDDEN_VARIANCE_MAX = 0.025 * 0.025;
/* The median of the square of a standard normal variable. */
static constexpr double SQUARED_NORMAL_MEDIAN = 0.4549;

/* An insertion sort that retains the DISPERSION_ITEMS_MAX items with the most samples. Unlike the
 * variance, that count is independent of the ratio, so the selection does not bias it. */
static void collect_log_ratios(struct item_dispersion *dispersion,
                               const struct cost_table tables[SIDES])
{
    struct log_ratio *ratios = dispersion->residuals;
    for (uint32_t item = 0; item < tables[BASE].item_count; item++) {
        double mean[SIDES], variance = 0, sample_count = 0;
        for (unsigned side = 0; side < SIDES; side++) {
            double sum = series_compute_sum(&tables[side].items[item]);
            double sample_cost = cost_table_get_sample_cost(&tables[side], item);
            mean[side] = sum / MAX(tables[side].run_count, 1);
            sample_count += sample_cost > 0 ? sum / sample_cost : INFINITY;
            variance += sample_cost / sum;
        }
        if (!(mean[BASE] > 0 && mean[NEW_SIDE] > 0) ||
            sample_count <
                SAMPLES_PER_RUN_MIN * ((double)tables[BASE].run_count + tables[NEW_SIDE].run_count))
            continue;
        uint32_t index = dispersion->count;
        for (; index && ratios[index - 1].sample_count < sample_count; index--)
            ratios[index] = ratios[index - 1];
        ratios[index] =
            (struct log_ratio){item, log(mean[NEW_SIDE] / mean[BASE]), variance, sample_count};
        dispersion->count = MIN(dispersion->count + 1, DISPERSION_ITEMS_MAX);
    }
}

static double compute_squared_score(struct log_ratio residual, double excess_variance)
{
    return residual.value * residual.value / (residual.sampling_variance + 2 * excess_variance);
}

static bool exceeds_median_variance(const struct item_dispersion *dispersion,
                                    double excess_variance)
{
    double scores[DISPERSION_ITEMS_MAX];
    for (uint32_t i = 0; i < dispersion->count; i++)
        scores[i] = compute_squared_score(dispersion->residuals[i], excess_variance);
    return compute_median(scores, dispersion->count) > SQUARED_NORMAL_MEDIAN;
}

/* The excess variance at which the median residual is as large as expected. */
static double estimate_robust_variance(const struct item_dispersion *dispersion)
{
    double low = 0, high = EXCESS_VARIANCE_MAX;
    for (unsigned step = 0; step < BISECTION_STEPS; step++) {
        double middle = (low + high) / 2;
        *(exceeds_median_variance(dispersion, middle) ? &low : &high) = middle;
    }
    return high;
}

struct item_dispersion estimate_item_dispersion(const struct cost_table tables[SIDES])
{
    struct item_dispersion dispersion = {};
    collect_log_ratios(&dispersion, tables);
    if (dispersion.count < ITEMS_MIN)
        return (struct item_dispersion){.common_ratio = 1};
    double values[DISPERSION_ITEMS_MAX];
    for (uint32_t i = 0; i < dispersion.count; i++)
        values[i] = dispersion.residuals[i].value;
    double median = compute_median(values, dispersion.count);
    for (uint32_t i = 0; i < dispersion.count; i++)
        dispersion.residuals[i].value -= median;
    dispersion.common_ratio = exp(median);
    dispersion.robust_variance = estimate_robust_variance(&dispersion);
    return dispersion;
}

/* An inverse-variance weighted mean over the items that did not change. Unlike the median, it
 * reflects a minority of noisy items. It is raised by its standard error, since items with few
 * samples hide noise that a costly item would show. */
double estimate_excess_variance(const struct item_dispersion *dispersion, uint32_t excluded_item)
{
    double sum = 0, weight_sum = 0, error_variance = 0;
    for (uint32_t i = 0; i < dispersion->count; i++) {
        struct log_ratio residual = dispersion->residuals[i];
        if (residual.item == excluded_item ||
            compute_squared_score(residual, dispersion->robust_variance) >
                RESIDUAL_MAX * RESIDUAL_MAX)
            continue;
        double variance = residual.sampling_variance + PRIOR_RELATIVE_NOISE * PRIOR_RELATIVE_NOISE;
        double weight = 1 / (variance * variance);
        sum += weight * (residual.value * residual.value - residual.sampling_variance) / 2;
        weight_sum += weight;
        error_variance += pow(weight * residual.sampling_variance, 2) / 2;
    }
    sum = fmax(sum, 0) + fmin(sqrt(error_variance), HIDDEN_VARIANCE_MAX * weight_sum);
    /* Subtracting the median makes one residual zero and the others smaller. */
    double correction = dispersion->count / (dispersion->count - 2.0);
    return sum > 0 ? fmin(correction * sum / weight_sum, EXCESS_VARIANCE_MAX) : 0;
}
