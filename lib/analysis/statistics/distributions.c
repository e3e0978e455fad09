#include "distributions.h"

#include <math.h>

enum { PRIOR_DEGREES_OF_FREEDOM = 2, LEVELS_PER_OCTAVE = 4 };

/* Rounding a larger count down to this widens an interval by under 0.5%, and bounds the length of
 * the continued fraction. */
enum { DEGREES_OF_FREEDOM_MAX = 2000 };

double select_order_statistic(double *values, size_t count, size_t rank)
{
    ptrdiff_t first = 0, last = (ptrdiff_t)count - 1, target = (ptrdiff_t)rank;
    while (first < last) {
        double a = values[first], b = values[target], c = values[last];
        double pivot = MAX(MIN(a, b), MIN(MAX(a, b), c));
        ptrdiff_t left = first, right = last;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        if (right < target)
            first = left;
        if (target < left)
            last = right;
    }
    return values[rank];
}

double compute_median(double *values, size_t count)
{
    if (!count)
        return 0;
    double upper = select_order_statistic(values, count, count / 2);
    if (count % 2)
        return upper;
    double lower = values[0];
    for (size_t i = 1; i < count / 2; i++)
        lower = fmax(lower, values[i]);
    return (lower + upper) / 2;
}

static double compute_log_beta(double a, double b)
{
    int sign; /* lgamma() would write the global signgam */
    return lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
}

/* The regularized incomplete beta function I_x(a, b), by its continued fraction, which converges
 * quickly for x < (a + 1) / (a + b + 2). */
static double compute_incomplete_beta(double x, double a, double b)
{
    double numerator_ratio = 1, denominator_ratio = 0, fraction = 1;
    for (int term = 1; term < 1000; term++) {
        double m = term >> 1;
        double coefficient = term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                                      : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        denominator_ratio = 1 / (1 + coefficient * denominator_ratio);
        numerator_ratio = 1 + coefficient / numerator_ratio;
        fraction *= numerator_ratio * denominator_ratio;
        if (fabs(numerator_ratio * denominator_ratio - 1) < 1e-12)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) - compute_log_beta(a, b)) / (a * fraction);
}

double compute_tail_probability(double t, uint32_t degrees_of_freedom)
{
    if (degrees_of_freedom == NORMAL_DISTRIBUTION)
        return erfc(fabs(t) / M_SQRT2);
    double n = MIN(degrees_of_freedom, DEGREES_OF_FREEDOM_MAX), x = n / (n + t * t);
    return x < (n + 2) / (n + 5) ? compute_incomplete_beta(x, n / 2, 0.5)
                                 : 1 - compute_incomplete_beta(1 - x, 0.5, n / 2);
}

static double compute_density(double t, uint32_t degrees_of_freedom)
{
    if (degrees_of_freedom == NORMAL_DISTRIBUTION)
        return exp(-t * t / 2) / sqrt(2 * M_PI);
    double n = MIN(degrees_of_freedom, DEGREES_OF_FREEDOM_MAX);
    return exp(-(n + 1) / 2 * log1p(t * t / n) - compute_log_beta(n / 2, 0.5)) / sqrt(n);
}

/* Newton's method on log(tail) as a function of log(t), which is concave. */
double compute_critical_value(double significance, uint32_t degrees_of_freedom)
{
    double t = sqrt(-2 * log(significance));
    for (int iteration = 0; iteration < 50; iteration++) {
        double tail = compute_tail_probability(t, degrees_of_freedom);
        double step =
            log(tail / significance) * tail / (2 * t * compute_density(t, degrees_of_freedom));
        t *= exp(step);
        if (fabs(step) < 1e-6)
            break;
    }
    return t;
}

double get_critical_value(struct critical_value_cache *cache, double significance,
                          uint32_t degrees_of_freedom)
{
    uint32_t level = (uint32_t)fmin(fmax(ceil(-LEVELS_PER_OCTAVE * log2(significance)), 1), 400);
    struct critical_value_entry *entry =
        &cache->entries[(level + 97 * (uint64_t)degrees_of_freedom) % ARRAY_SIZE(cache->entries)];
    if (entry->level != level || entry->degrees_of_freedom != degrees_of_freedom)
        *entry = (struct critical_value_entry){
            level, degrees_of_freedom,
            compute_critical_value(exp2(-(double)level / LEVELS_PER_OCTAVE), degrees_of_freedom)};
    return entry->value;
}

double compute_margin(struct critical_value_cache *cache, double significance,
                      struct variance_estimate estimate)
{
    uint32_t measured = MIN(estimate.degrees_of_freedom, DEGREES_OF_FREEDOM_MAX);
    uint32_t combined = measured + PRIOR_DEGREES_OF_FREEDOM;
    double combined_variance =
        (measured * estimate.variance + PRIOR_DEGREES_OF_FREEDOM * estimate.prior_variance) /
        combined;
    return fmin(get_critical_value(cache, significance, measured) * sqrt(estimate.variance),
                get_critical_value(cache, significance, combined) * sqrt(combined_variance));
}
