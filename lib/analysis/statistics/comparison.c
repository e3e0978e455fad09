/* Each item has up to three intervals:
 * - absolute: a t interval of the logarithm of its mean cost;
 * - relative: the same after dividing by the cost of the unchanged items in the same runs, which
 *   cancels each run's speed, with the variance moderated across items;
 * - sampling: from its Poisson sample counts.
 * The result is the intersection of the first two, widened to include the third. With one run a
 * side, the dispersion of the items replaces the first two. */
#include "comparison.h"

#include "distributions.h"
#include "item_dispersion.h"
#include "sort.h"
#include <math.h>

/* Logarithms are of the mean plus this fraction of the larger mean. That admits a mean of 0, and
 * keeps an item that occurs in one run only from being significant. */
static constexpr double OFFSET_FRACTION = 0.25;
/* An item is in the reference set if its change is within this many standard errors of the median
 * change. */
static constexpr double REFERENCE_TOLERANCE = 3;
/* Limits the influence of an intermittent item on the typical squared coefficient of variation. */
static constexpr double EXCESS_VARIANCE_MAX = 0.25;
static constexpr double NORMAL_QUANTILE_90 = 1.2816;
/* A side's only run may be slower than usual by up to this factor, in all items alike. A larger
 * one would let a gate pass a build that lost its optimization. */
static constexpr double SLOW_RUN_FACTOR_MAX = 1.5;
/* Student's t with few degrees of freedom allows for items that are noisier than the others. */
enum { DISPERSION_DEGREES_MAX = 6 };
enum { REFERENCE_ITEMS_MIN = 2, MODERATION_DEGREES_MAX = 8 };
/* An item with fewer samples on both sides together cannot exceed the sampling noise. */
enum { TESTABLE_SAMPLES_MIN = 6 };

/* The summed cost of the reference items in each run of one side. */
struct reference {
    double *costs;
    double mean, sum_of_squares, sampling_variance, leverage_factor;
};

struct item_state {
    double mean[SIDES], sample_cost[SIDES];
    double offset;
    bool is_reference, has_relative_test;
    double adjusted_new_mean; /* divided by the change of the reference */
    double relative_variance, relative_sampling_variance;
};

struct comparison_context {
    const struct cost_table *tables;
    uint32_t item_count, run_count[SIDES], degrees_of_freedom;
    struct item_state *states; /* by item; the last is the total */
    struct reference reference[SIDES];
    uint32_t reference_count;
    double typical_excess_variance;    /* squared coefficient of variation beyond sampling noise */
    struct item_dispersion dispersion; /* estimated if a side has one run */
    double single_run_ratio; /* of new to base cost, that a slow single run may account for */
    struct critical_value_cache cache;
};

static double square(double value)
{
    return value * value;
}

/* With equal run counts these are the degrees of freedom of the pooled variance. Surplus runs of
 * one side count a quarter, since they say little about the other side's variance. */
static uint32_t count_degrees_of_freedom(const uint32_t run_count[SIDES])
{
    uint32_t smaller = MIN(run_count[BASE], run_count[NEW_SIDE]);
    uint32_t surplus = MAX(run_count[BASE], run_count[NEW_SIDE]) - smaller;
    return 2 * (smaller - 1) + (surplus + 3) / 4;
}

static double sum_inverse_run_counts(const struct comparison_context *context)
{
    return 1.0 / context->run_count[BASE] + 1.0 / context->run_count[NEW_SIDE];
}

/* Converts the variance of a change to that at one run a side, for planning further runs. It is
 * inflated by its own relative uncertainty, since few runs often underestimate it. */
static double compute_unit_variance(const struct comparison_context *context, double variance)
{
    double inflation = context->degrees_of_freedom ? 1 + 2.0 / context->degrees_of_freedom : 2;
    return 2 * inflation * variance / sum_inverse_run_counts(context);
}

static double compute_log_change(const struct item_state *state, double new_mean)
{
    return log1p((new_mean - state->mean[BASE]) / (state->mean[BASE] + state->offset));
}

/* The variance of the logarithmic change, from each side's residual sum of squares: the larger of
 * Welch's and the pooled estimate. Welch's alone is too small when a side's few runs agree by
 * chance. */
static double compute_change_variance(const struct comparison_context *context,
                                      const struct item_state *state, const double squares[SIDES])
{
    double welch = 0, pooled = 0;
    for (unsigned side = 0; side < SIDES; side++) {
        double run_count = context->run_count[side];
        double scaled = squares[side] / square(state->mean[side] + state->offset);
        welch += run_count > 1 ? scaled / (run_count - 1) / run_count : 0;
        pooled += scaled;
    }
    pooled /= (double)context->run_count[BASE] + context->run_count[NEW_SIDE] - 2;
    return fmax(welch, pooled * sum_inverse_run_counts(context));
}

/* The variance of the logarithmic change if each run has this coefficient of variation squared. */
static double scale_relative_variance(const struct comparison_context *context,
                                      const struct item_state *state, double relative_variance)
{
    double variance = 0;
    for (unsigned side = 0; side < SIDES; side++)
        variance += square(state->mean[side] / (state->mean[side] + state->offset)) /
                    context->run_count[side];
    return variance * relative_variance;
}

static double compute_sampling_variance(const struct comparison_context *context,
                                        const struct item_state *state)
{
    double variance = 0;
    for (unsigned side = 0; side < SIDES; side++)
        variance += state->sample_cost[side] * fabs(state->mean[side]) /
                    square(state->mean[side] + state->offset) / context->run_count[side];
    return variance;
}

static double compute_absolute_variance(const struct comparison_context *context, uint32_t item)
{
    const struct item_state *state = &context->states[item];
    double squares[SIDES];
    for (unsigned side = 0; side < SIDES; side++) {
        const struct cost_series *series = cost_table_get_series(&context->tables[side], item);
        squares[side] = (context->run_count[side] - series->count) * square(state->mean[side]);
        for (uint32_t i = 0; i < series->count; i++)
            squares[side] += square(series->values[i] - state->mean[side]);
    }
    return compute_change_variance(context, state, squares);
}

static void init_item_state(struct comparison_context *context, uint32_t item)
{
    struct item_state *state = &context->states[item];
    for (unsigned side = 0; side < SIDES; side++) {
        const struct cost_table *table = &context->tables[side];
        double sample_cost = cost_table_get_sample_cost(table, item);
        state->mean[side] =
            series_compute_sum(cost_table_get_series(table, item)) / context->run_count[side];
        state->sample_cost[side] = sample_cost > 0
                                       ? sample_cost
                                       : cost_table_get_sample_cost(&context->tables[!side], item);
    }
    double magnitude = fmax(fabs(state->mean[BASE]), fabs(state->mean[NEW_SIDE]));
    /* A difference profile has negative costs; a large offset makes the scale linear. */
    bool has_negative_mean = state->mean[BASE] < 0 || state->mean[NEW_SIDE] < 0;
    state->offset = magnitude == 0 ? 1 : magnitude * (has_negative_mean ? 1000 : OFFSET_FRACTION);
    state->is_reference =
        item < context->item_count && state->mean[BASE] > 0 && state->mean[NEW_SIDE] > 0;
}

/* A slow run dominates the fit of a ratio, so its residual understates its noise. Returns the
 * factor on the residual sum of squares that compensates; 1 for runs of equal cost. */
static double compute_leverage_factor(const struct reference *reference, uint32_t run_count)
{
    double squares = 0, cubes = 0;
    for (uint32_t run = 0; run < run_count; run++) {
        double weight = reference->costs[run] / (reference->mean * run_count);
        squares += square(weight);
        cubes += square(weight) * weight;
    }
    double expected_residual = squares - 2 * cubes + square(squares);
    return expected_residual > 1e-6 ? (1 - 1.0 / run_count) * squares / expected_residual : 1;
}

static void sum_reference_costs(struct comparison_context *context)
{
    for (unsigned side = 0; side < SIDES; side++) {
        uint32_t run_count = context->run_count[side];
        struct reference *reference = &context->reference[side];
        *reference = (struct reference){memset(reference->costs, 0, run_count * sizeof(double))};
        context->reference_count = 0;
        for (uint32_t item = 0; item < context->item_count; item++) {
            const struct item_state *state = &context->states[item];
            const struct cost_series *series = &context->tables[side].items[item];
            if (!state->is_reference)
                continue;
            for (uint32_t i = 0; i < series->count; i++)
                reference->costs[series_get_run_index(series, i)] += series->values[i];
            reference->mean += state->mean[side];
            reference->sampling_variance += state->sample_cost[side] * state->mean[side];
            context->reference_count++;
        }
        for (uint32_t run = 0; run < run_count; run++)
            reference->sum_of_squares += square(reference->costs[run]);
        reference->leverage_factor = compute_leverage_factor(reference, run_count);
    }
}

/* Fits cost = ratio * reference cost on each side. An item is excluded from its own reference. */
static void fit_item_to_reference(struct comparison_context *context, uint32_t item)
{
    struct item_state *state = &context->states[item];
    double own_weight = state->is_reference, reference_mean[SIDES], squares[SIDES];
    state->has_relative_test = false;
    if (context->reference_count - state->is_reference < REFERENCE_ITEMS_MIN)
        return;
    state->relative_sampling_variance = compute_sampling_variance(context, state);
    for (unsigned side = 0; side < SIDES; side++) {
        const struct reference *reference = &context->reference[side];
        const struct cost_series *series = &context->tables[side].items[item];
        double mean = state->mean[side];
        reference_mean[side] = reference->mean - own_weight * mean;
        /* A smaller reference would lose the sums of squares below to cancellation. */
        if (mean < 0 || !(reference_mean[side] > 1e-3 * mean))
            return;
        double ratio = mean / reference_mean[side], unlisted_squares = reference->sum_of_squares;
        squares[side] = 0;
        for (uint32_t i = 0; i < series->count; i++) {
            double cost = reference->costs[series_get_run_index(series, i)];
            squares[side] +=
                square(series->values[i] - ratio * (cost - own_weight * series->values[i]));
            unlisted_squares -= square(cost);
        }
        squares[side] += square(ratio) * fmax(unlisted_squares, 0);
        squares[side] *= reference->leverage_factor;
        state->relative_sampling_variance +=
            square(ratio / (mean + state->offset)) / context->run_count[side] *
            fmax(reference->sampling_variance - own_weight * state->sample_cost[side] * mean, 0);
    }
    state->has_relative_test = true;
    state->relative_variance = compute_change_variance(context, state, squares);
    state->adjusted_new_mean =
        state->mean[NEW_SIDE] * reference_mean[BASE] / reference_mean[NEW_SIDE];
}

static void fit_items_to_reference(struct comparison_context *context)
{
    sum_reference_costs(context);
    for (uint32_t item = 0; item < context->item_count; item++)
        fit_item_to_reference(context, item);
}

static double get_mean_ratio(const struct item_state *state)
{
    return state->mean[NEW_SIDE] / state->mean[BASE];
}

static int compare_mean_ratios(const void *states, uint32_t left, uint32_t right)
{
    return ORDER(get_mean_ratio((const struct item_state *)states + left),
                 get_mean_ratio((const struct item_state *)states + right));
}

/* The square root keeps one dominant item from deciding the median alone. */
static double get_median_weight(const struct item_state *state)
{
    return sqrt(fmin(state->mean[BASE], state->mean[NEW_SIDE]));
}

static double compute_median_ratio(const struct comparison_context *context)
{
    SCRATCH(scratch);
    uint32_t *order = NEW(&scratch, uint32_t, context->item_count), count = 0;
    double remaining_weight = 0;
    for (uint32_t item = 0; item < context->item_count; item++)
        if (context->states[item].is_reference) {
            order[count++] = item;
            remaining_weight += get_median_weight(&context->states[item]) / 2;
        }
    sort_ids(order, count, compare_mean_ratios, context->states);
    for (uint32_t i = 0; i < count; i++) {
        remaining_weight -= get_median_weight(&context->states[order[i]]);
        if (remaining_weight <= 0)
            return get_mean_ratio(&context->states[order[i]]);
    }
    return 1;
}

static void exclude_changed_items_from_reference(struct comparison_context *context)
{
    double median_ratio = compute_median_ratio(context);
    for (uint32_t item = 0; item < context->item_count; item++) {
        struct item_state *state = &context->states[item];
        if (!state->is_reference || !state->has_relative_test)
            continue;
        double change = compute_log_change(state, state->mean[NEW_SIDE] / median_ratio);
        double variance = fmax(state->relative_variance, state->relative_sampling_variance);
        state->is_reference = fabs(change) <= REFERENCE_TOLERANCE * sqrt(variance) + 1e-12;
    }
}

/* An inverse-variance weighted mean, in which items with few samples count little. */
static double estimate_typical_excess_variance(const struct comparison_context *context)
{
    double sum = 0, weight_sum = 0;
    for (uint32_t item = 0; item < context->item_count; item++) {
        const struct item_state *state = &context->states[item];
        double scale = scale_relative_variance(context, state, 1);
        if (!state->has_relative_test || !(scale > 0))
            continue;
        double sampling = state->relative_sampling_variance / scale;
        double weight = 1 / square(sampling + square(PRIOR_RELATIVE_NOISE));
        sum += weight * fmin(state->relative_variance / scale - sampling,
                             EXCESS_VARIANCE_MAX + 10 * sampling);
        weight_sum += weight;
    }
    return sum > 0 ? sum / weight_sum : 0;
}

static void prepare_relative_tests(struct comparison_context *context)
{
    fit_items_to_reference(context);
    exclude_changed_items_from_reference(context);
    fit_items_to_reference(context);
    context->typical_excess_variance = estimate_typical_excess_variance(context);
}

struct interval {
    double low, high;
};

/* The sampling variance is known, and the excess variance is estimated. */
static double compute_mixed_margin(struct comparison_context *context, double significance,
                                   double sampling, double excess, uint32_t degrees_of_freedom)
{
    double normal = get_critical_value(&context->cache, significance, NORMAL_DISTRIBUTION);
    double student = get_critical_value(&context->cache, significance, degrees_of_freedom);
    return sqrt(square(normal) * sampling + square(student) * excess);
}

/* The interval is the hull of the absolute and the relative change, so an item is significant only
 * if both are: a larger share alone may mean that the other items became faster. */
static struct interval run_relative_test(struct comparison_context *context,
                                         const struct item_state *state,
                                         struct item_comparison *result)
{
    uint32_t measured = context->degrees_of_freedom;
    /* Few degrees of freedom cannot reveal an unusually noisy item, so they borrow few. */
    uint32_t borrowed =
        MIN(context->reference_count, MIN(3 * measured - 1, MODERATION_DEGREES_MAX));
    uint32_t moderated = measured + borrowed;
    double sampling = state->relative_sampling_variance;
    double own_excess = fmax(state->relative_variance - sampling, 0);
    double typical = scale_relative_variance(context, state, context->typical_excess_variance);
    /* Moderation only raises a variance, since an item may be much noisier than the others. */
    double excess = fmax(own_excess, (measured * own_excess + borrowed * typical) / moderated);
    double margin =
        compute_mixed_margin(context, result->significance, sampling, excess, moderated);
    double absolute = result->absolute.change;
    double relative = compute_log_change(state, state->adjusted_new_mean);
    if (absolute * relative > 0)
        result->relative =
            (struct effect_size){fabs(relative) < fabs(absolute) ? relative : absolute,
                                 compute_unit_variance(context, sampling + excess)};
    return (struct interval){fmin(absolute, relative) - margin, fmax(absolute, relative) + margin};
}

/* Converts a logarithmic change to cost per run. The uncertainty is attributed to the costlier
 * side, which makes the result symmetric under an exchange of the sides. */
static double convert_to_cost(const struct item_state *state, double log_change)
{
    return state->mean[NEW_SIDE] >= state->mean[BASE]
               ? (state->mean[BASE] + state->offset) * expm1(log_change)
               : -(state->mean[NEW_SIDE] + state->offset) * expm1(-log_change);
}

/* Covers the change with and without the slowdown of a single run. */
static struct interval create_absolute_interval(const struct comparison_context *context,
                                                const struct item_state *state, double margin)
{
    double change = compute_log_change(state, state->mean[NEW_SIDE]);
    double adjusted = compute_log_change(state, state->mean[NEW_SIDE] / context->single_run_ratio);
    return (struct interval){fmin(change, adjusted) - margin, fmax(change, adjusted) + margin};
}

static void widen_difference(struct difference *difference, const struct item_state *state,
                             struct interval interval)
{
    if (interval.low < interval.high) {
        difference->low = fmin(difference->low, convert_to_cost(state, interval.low));
        difference->high = fmax(difference->high, convert_to_cost(state, interval.high));
    }
}

static void widen_to_item_dispersion(struct comparison_context *context, uint32_t item,
                                     struct item_comparison *result)
{
    const struct item_state *state = &context->states[item];
    double margin = compute_mixed_margin(
        context, result->significance, compute_sampling_variance(context, state),
        scale_relative_variance(context, state,
                                estimate_excess_variance(&context->dispersion, item)),
        MIN(DISPERSION_DEGREES_MAX, context->dispersion.count - 2));
    widen_difference(&result->difference, state, create_absolute_interval(context, state, margin));
}

static void widen_to_run_noise(struct comparison_context *context, uint32_t item,
                               struct variance_estimate estimate, struct item_comparison *result)
{
    const struct item_state *state = &context->states[item];
    double margin = compute_margin(&context->cache, result->significance, estimate);
    struct interval interval = create_absolute_interval(context, state, margin);
    if (state->has_relative_test) {
        struct interval relative = run_relative_test(context, state, result);
        interval.low = fmax(interval.low, relative.low);
        interval.high = fmin(interval.high, relative.high);
    }
    widen_difference(&result->difference, state, interval);
}

/* The interval of the change in cost per run, after dividing the new side's costs by `ratio`. */
static struct interval compute_sampling_interval(const struct comparison_context *context,
                                                 const struct item_state *state, double ratio,
                                                 double critical_value)
{
    double mean[SIDES] = {state->mean[BASE], state->mean[NEW_SIDE] / ratio};
    double margin = compute_sampling_margin(
        mean, (double[]){state->sample_cost[BASE], state->sample_cost[NEW_SIDE] / ratio},
        context->run_count, critical_value);
    return (struct interval){mean[NEW_SIDE] - mean[BASE] - margin,
                             mean[NEW_SIDE] - mean[BASE] + margin};
}

static struct difference create_sampling_difference(struct comparison_context *context,
                                                    const struct item_state *state,
                                                    enum noise_model noise, double significance)
{
    struct difference difference = {
        {state->mean[BASE], state->mean[NEW_SIDE]}, -INFINITY, INFINITY};
    if (noise == NOISE_UNKNOWN)
        return difference;
    double critical_value = get_critical_value(&context->cache, significance, NORMAL_DISTRIBUTION);
    struct interval measured = compute_sampling_interval(context, state, 1, critical_value);
    struct interval adjusted =
        compute_sampling_interval(context, state, context->single_run_ratio, critical_value);
    difference.low = fmin(measured.low, adjusted.low);
    difference.high = fmax(measured.high, adjusted.high);
    return difference;
}

static void widen_to_histogram_bins(const struct comparison_context *context, uint32_t item,
                                    struct difference *difference)
{
    double removable[SIDES], addable[SIDES];
    for (int side = BASE; side < SIDES; side++) {
        const struct cost_series *series = cost_table_get_series(&context->tables[side], item);
        const double mean = difference->mean[side];
        removable[side] = mean > 0 ? mean * series->removable_fraction : 0;
        addable[side] = mean > 0 ? mean * series->addable_fraction : 0;
    }
    difference_widen_interval(difference, removable, addable);
}

static struct item_comparison compare_item(struct comparison_context *context, uint32_t item,
                                           enum noise_model noise, double significance)
{
    const struct item_state *state = &context->states[item];
    double sampling_variance = compute_sampling_variance(context, state);
    double prior_variance =
        sampling_variance + scale_relative_variance(context, state, square(PRIOR_RELATIVE_NOISE));
    double variance =
        noise == NOISE_RUNS ? compute_absolute_variance(context, item) : prior_variance;
    struct item_comparison result = {
        .difference = create_sampling_difference(context, state, noise, significance),
        .significance = state->has_relative_test ? significance / 2 : significance,
        .absolute = {compute_log_change(state, state->mean[NEW_SIDE]),
                     compute_unit_variance(context, fmax(variance, sampling_variance))},
        .relative = {0, INFINITY}};
    if (noise == NOISE_RUNS)
        widen_to_run_noise(
            context, item,
            (struct variance_estimate){variance, context->degrees_of_freedom, prior_variance},
            &result);
    else if (noise == NOISE_ITEMS)
        widen_to_item_dispersion(context, item, &result);
    widen_to_histogram_bins(context, item, &result.difference);
    difference_assign_verdict(&result.difference, item == context->item_count);
    return result;
}

static enum noise_model select_noise_model(const struct comparison_context *context)
{
    const struct cost_table *tables = context->tables;
    if (context->degrees_of_freedom > 0)
        return NOISE_RUNS;
    if (tables[BASE].total.sample_cost > 0 || tables[NEW_SIDE].total.sample_cost > 0)
        return context->dispersion.count ? NOISE_ITEMS : NOISE_SAMPLING;
    return tables[BASE].is_exact && tables[NEW_SIDE].is_exact ? NOISE_NONE : NOISE_UNKNOWN;
}

/* Pooled over both sides, so that under the null hypothesis it says nothing about the change. */
static double get_pooled_cost(const struct comparison_context *context, uint32_t item)
{
    const double *mean = context->states[item].mean;
    return fabs(mean[BASE]) * context->run_count[BASE] +
           fabs(mean[NEW_SIDE]) * context->run_count[NEW_SIDE];
}

static uint32_t count_testable_items(const struct comparison_context *context)
{
    uint32_t count = 0;
    for (uint32_t item = 0; item < context->item_count; item++) {
        const double *sample_cost = context->states[item].sample_cost;
        count += get_pooled_cost(context, item) >=
                 TESTABLE_SAMPLES_MIN * fmin(sample_cost[BASE], sample_cost[NEW_SIDE]);
    }
    return count;
}

/* If the slower side has one run, that run may be slow as a whole. */
static void estimate_single_run_noise(struct comparison_context *context)
{
    const struct cost_table *tables = context->tables;
    context->single_run_ratio = 1;
    if (MIN(context->run_count[BASE], context->run_count[NEW_SIDE]) > 1 ||
        (tables[BASE].is_exact && tables[NEW_SIDE].is_exact))
        return;
    context->dispersion = estimate_item_dispersion(tables);
    double ratio = context->dispersion.common_ratio;
    if (context->run_count[ratio > 1 ? NEW_SIDE : BASE] == 1)
        context->single_run_ratio = fmin(fmax(ratio, 1 / SLOW_RUN_FACTOR_MAX), SLOW_RUN_FACTOR_MAX);
}

struct table_comparison compare_cost_tables(const struct cost_table tables[SIDES],
                                            struct arena *arena)
{
    SCRATCH(scratch);
    uint32_t item_count = tables[BASE].item_count;
    struct comparison_context context = {
        .tables = tables,
        .item_count = item_count,
        .states = NEW(&scratch, struct item_state, (size_t)item_count + 1)};
    for (unsigned side = 0; side < SIDES; side++) {
        context.run_count[side] = MAX(tables[side].run_count, 1);
        context.reference[side].costs = NEW(&scratch, double, context.run_count[side]);
    }
    context.degrees_of_freedom = count_degrees_of_freedom(context.run_count);
    estimate_single_run_noise(&context);
    double pooled_cost = 0;
    for (uint32_t item = 0; item <= item_count; item++) {
        init_item_state(&context, item);
        pooled_cost += item < item_count ? get_pooled_cost(&context, item) : 0;
    }
    struct table_comparison result = {select_noise_model(&context), item_count,
                                      NEW(arena, struct item_comparison, (size_t)item_count + 1)};
    if (result.noise != NOISE_RUNS) {
        /* Weights would favour the costliest items, whose unmeasured noise between runs exceeds
         * their sampling noise most. */
        double significance = get_unweighted_significance(count_testable_items(&context) + 1);
        for (uint32_t item = 0; item <= item_count; item++)
            result.items[item] = compare_item(&context, item, result.noise, significance);
        return result;
    }
    prepare_relative_tests(&context);
    for (uint32_t item = 0; item < item_count; item++) {
        double share = pooled_cost > 0 ? get_pooled_cost(&context, item) / pooled_cost : 0;
        result.items[item] =
            compare_item(&context, item, result.noise, get_item_significance(share, item_count));
    }
    result.items[item_count] =
        compare_item(&context, item_count, result.noise, get_total_significance());
    return result;
}

static bool has_sufficient_power(const struct item_comparison *item, uint32_t run_count)
{
    double critical_value = compute_critical_value(item->significance, 2 * run_count - 2);
    double absolute_error = sqrt(item->absolute.unit_variance / run_count);
    double relative_error = sqrt(item->relative.unit_variance / run_count);
    return fabs(item->absolute.change) >= (critical_value + NORMAL_QUANTILE_90) * absolute_error ||
           fabs(item->relative.change) >=
               critical_value * relative_error +
                   NORMAL_QUANTILE_90 * fmax(absolute_error, relative_error);
}

uint32_t estimate_required_runs(const struct item_comparison *item, uint32_t current_run_count)
{
    uint32_t insufficient = MAX(current_run_count, 1), sufficient = REQUIRED_RUNS_MAX;
    if (insufficient >= sufficient || item->difference.is_unbounded ||
        !has_sufficient_power(item, sufficient))
        return 0;
    while (sufficient - insufficient > 1) {
        uint32_t middle = insufficient + (sufficient - insufficient) / 2;
        *(has_sufficient_power(item, middle) ? &sufficient : &insufficient) = middle;
    }
    return sufficient;
}
