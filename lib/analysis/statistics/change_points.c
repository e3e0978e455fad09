/* For each item: average the runs of each point, stabilize the variance, segment, discard segments
 * too short to be a level, and merge neighbours until every remaining step is significant. */
#include "change_points.h"

#include "distributions.h"
#include "segmentation.h"
#include "sort.h"
#include "workers.h"
#include <math.h>

enum {
    LEVEL_RUNS_MIN = 3,     /* a segment with fewer runs is a spike */
    PILOT_POINTS_MIN = 5,   /* with fewer points, successive differences cannot skip a step */
    WITHIN_DEGREES_MAX = 4, /* runs of one point say little about the noise between points */
    ITEMS_PER_BATCH = 16,
};

/* A run is excluded if its total exceeds its point's median by this many standard deviations. */
static constexpr double SLOW_RUN_DEVIATIONS = 4;
/* The median and the upper quartile of |X - Y| for independent standard normal X and Y. */
static constexpr double DIFFERENCE_MEDIAN = 0.9539;
static constexpr double DIFFERENCE_UPPER_QUARTILE = 1.6268;
/* The variance of a score under PRIOR_RELATIVE_NOISE. */
static const double PRIOR_SCORE_VARIANCE = PRIOR_RELATIVE_NOISE * PRIOR_RELATIVE_NOISE / 4;
/* Keeps the penalty of a noise-free series above rounding errors. */
static constexpr double PILOT_VARIANCE_MIN = 1e-20;

/* Sufficient statistics of consecutive points. */
struct segment {
    uint32_t start, end;
    uint32_t point_count, run_count; /* without spikes and excluded runs */
    double cost_sum;                 /* over those runs */
    double weight, mean, squares;    /* of the scores */
    bool is_saturated;               /* `cost_sum` is a lower bound */
};

/* The state of one thread, reused for each item. */
struct item_analysis {
    struct arena arena;
    struct critical_value_cache cache;
    struct segmentation segmentation;
    VEC(struct segment) segments;
    change_point_vec steps;
    double *run_costs;               /* by run */
    double *means, *scores, *buffer; /* by point */
    double sample_cost, score_scale;
    double within_variance; /* of a score at unit weight, from the runs of each point */
    uint32_t within_degrees_of_freedom;
    uint32_t item;
    bool is_exact;
};

struct history_context {
    const struct cost_history *history;
    struct arena arena;
    bool *is_excluded;    /* by run */
    uint32_t *run_counts; /* by point, without excluded runs */
    double *weights;      /* by point */
    double *significance; /* by item; the last is the total's */
    uint32_t level_runs_min;
    struct item_analysis *analyses; /* by worker */
    unsigned worker_count;
    struct change_point *newest; /* by item; nullptr when searching for steps */
};

static void history_context_deinit(struct history_context *context)
{
    for (unsigned worker = 0; worker < context->worker_count; worker++)
        arena_deinit(&context->analyses[worker].arena);
    arena_deinit(&context->arena);
}

/* The relative standard deviation of a run's total within a point; infinite if unknown. */
static double estimate_total_noise(const struct cost_history *history, const double *totals,
                                   double *buffer)
{
    enum { PAIRS_MIN = 4 };
    uint32_t count = 0;
    for (uint32_t point = 0; point < history->point_count; point++)
        for (uint32_t run = history->first_run[point] + 1; run < history->first_run[point + 1];
             run++)
            if (totals[run] > 0 && totals[run - 1] > 0)
                buffer[count++] = fabs(log(totals[run] / totals[run - 1]));
    return count >= PAIRS_MIN ? compute_median(buffer, count) / DIFFERENCE_MEDIAN : INFINITY;
}

static void exclude_slow_runs(struct history_context *context)
{
    SCRATCH(scratch);
    const struct cost_history *history = context->history;
    double *totals = NEW(&scratch, double, history->costs.run_count);
    double *buffer = NEW(&scratch, double, history->costs.run_count);
    series_expand(&history->costs.total, totals, history->costs.run_count);
    double ratio_max = exp(fmax(SLOW_RUN_DEVIATIONS * estimate_total_noise(history, totals, buffer),
                                2 * PRIOR_RELATIVE_NOISE));
    for (uint32_t point = 0; point < history->point_count; point++) {
        uint32_t first = history->first_run[point], count = history->first_run[point + 1] - first;
        double lower_median = select_order_statistic(
            memcpy(buffer, totals + first, count * sizeof *buffer), count, (count - 1) / 2);
        for (uint32_t run = first; run < first + count; run++) {
            context->is_excluded[run] = lower_median > 0 && totals[run] > lower_median * ratio_max;
            context->run_counts[point] += !context->is_excluded[run];
        }
    }
}

/* A point's weight is its run count, up to the median count: more runs do not reduce the noise that
 * the runs of a point share. */
static void assign_point_weights(struct history_context *context)
{
    uint32_t point_count = context->history->point_count;
    for (uint32_t point = 0; point < point_count; point++)
        context->weights[point] = context->run_counts[point];
    double median = select_order_statistic(context->weights, point_count, (point_count - 1) / 2);
    for (uint32_t point = 0; point < point_count; point++)
        context->weights[point] = fmin(context->run_counts[point], median);
}

static void assign_significance(struct history_context *context)
{
    const struct cost_table *costs = &context->history->costs;
    double *significance = context->significance, cost_sum = 0;
    for (uint32_t item = 0; item < costs->item_count; item++)
        cost_sum += significance[item] = fabs(series_compute_sum(&costs->items[item]));
    for (uint32_t item = 0; item < costs->item_count; item++)
        significance[item] = get_item_significance(cost_sum > 0 ? significance[item] / cost_sum : 0,
                                                   costs->item_count);
    significance[costs->item_count] = get_total_significance();
}

static void history_context_init(struct history_context *context, unsigned jobs)
{
    const struct cost_history *history = context->history;
    struct arena *arena = &context->arena;
    context->is_excluded = NEW(arena, bool, history->costs.run_count);
    context->run_counts = NEW(arena, uint32_t, history->point_count);
    context->weights = NEW(arena, double, history->point_count);
    context->significance = NEW(arena, double, (size_t)history->costs.item_count + 1);
    context->level_runs_min = MIN(LEVEL_RUNS_MIN, history->costs.run_count / 2);
    exclude_slow_runs(context);
    assign_point_weights(context);
    assign_significance(context);
    context->analyses = NEW(arena, struct item_analysis, jobs);
    context->worker_count = jobs;
}

/* asinh(sqrt(cost / scale)) stabilizes a variance that is the sum of a Poisson term and a relative
 * term: it is a square root for few samples and half a logarithm for many. */
static double compute_score(const struct item_analysis *analysis, double cost)
{
    double ratio = fabs(cost) / analysis->score_scale;
    return copysign(log(sqrt(ratio) + sqrt(ratio + 1)), cost);
}

/* The square of the derivative of a cost with respect to its score. */
static double compute_squared_slope(const struct item_analysis *analysis, double cost)
{
    return 4 * fabs(cost) * (fabs(cost) + analysis->score_scale);
}

/* The sampling variance of one run's score. */
static double compute_sampling_variance(const struct item_analysis *analysis, double cost)
{
    return analysis->sample_cost / (4 * (fabs(cost) + analysis->score_scale));
}

/* Returns the mean magnitude of the cost. */
static double load_item(const struct history_context *context, struct item_analysis *analysis,
                        uint32_t item)
{
    const struct cost_history *history = context->history;
    const double *costs = analysis->run_costs;
    series_expand(cost_table_get_series(&history->costs, item), analysis->run_costs,
                  history->costs.run_count);
    double magnitude = 0;
    for (uint32_t point = 0; point < history->point_count; point++) {
        uint32_t first = history->first_run[point], end = history->first_run[point + 1];
        double sum = 0, squares = 0;
        for (uint32_t run = first; run < end; run++)
            sum += context->is_excluded[run] ? 0 : costs[run];
        double mean = analysis->means[point] = sum / context->run_counts[point];
        for (uint32_t run = first; run < end; run++)
            squares += context->is_excluded[run] ? 0 : (costs[run] - mean) * (costs[run] - mean);
        analysis->buffer[point] = squares;
        magnitude += fabs(mean) / history->point_count;
    }
    analysis->item = item;
    analysis->is_exact = history->costs.is_exact;
    analysis->sample_cost = cost_table_get_sample_cost(&history->costs, item);
    analysis->score_scale =
        analysis->sample_cost > 0
            ? analysis->sample_cost / (PRIOR_RELATIVE_NOISE * PRIOR_RELATIVE_NOISE)
        : magnitude > 0 ? magnitude / 10
                        : 1;
    double within_squares = 0;
    uint32_t degrees_of_freedom = 0;
    for (uint32_t point = 0; point < history->point_count; point++) {
        double mean = analysis->means[point];
        analysis->scores[point] = mean != 0 ? compute_score(analysis, mean) : 0;
        if (mean != 0) {
            within_squares += analysis->buffer[point] / compute_squared_slope(analysis, mean);
            degrees_of_freedom += context->run_counts[point] - 1;
        }
    }
    analysis->within_variance = degrees_of_freedom ? within_squares / degrees_of_freedom : 0;
    analysis->within_degrees_of_freedom = degrees_of_freedom;
    return magnitude;
}

static double estimate_from_quartile(double *squared_differences, uint32_t count, unsigned quartile,
                                     double expected)
{
    return select_order_statistic(squared_differences, count, quartile * (size_t)(count - 1) / 4) /
           (expected * expected);
}

/* Raises `variance` to the noise between consecutive points. Differences beyond `critical_value`
 * are steps and are left out, so the estimate first assumes that half of them are, and
 * then grows until it admits no further one. Reorders `squared_differences`. */
static double include_point_noise(double variance, double *squared_differences, uint32_t count,
                                  double critical_value)
{
    double estimate =
        fmax(variance, estimate_from_quartile(squared_differences, count, 1, DIFFERENCE_MEDIAN));
    for (uint32_t admitted_count = 0;;) {
        const uint32_t previous_count = admitted_count;
        for (uint32_t i = admitted_count; i < count; i++) {
            const double value = squared_differences[i];
            if (value <= 2 * critical_value * critical_value * estimate) {
                squared_differences[i] = squared_differences[admitted_count];
                squared_differences[admitted_count++] = value;
            }
        }
        if (admitted_count == previous_count)
            return estimate;
        estimate = fmax(variance, estimate_from_quartile(squared_differences, admitted_count, 3,
                                                         DIFFERENCE_UPPER_QUARTILE));
    }
}

/* The variance of a score at unit weight, estimated before the steps are known. Ranges in which the
 * item is absent have no noise and are left out. */
static double estimate_pilot_variance(const struct history_context *context,
                                      struct item_analysis *analysis, uint32_t point_count,
                                      double magnitude, double critical_value)
{
    if (analysis->is_exact && analysis->within_degrees_of_freedom && analysis->within_variance == 0)
        return PILOT_VARIANCE_MIN; /* a deterministic count */
    const double *scores = analysis->scores, *weights = context->weights;
    uint32_t count = 0;
    for (uint32_t point = 1; point < point_count; point++) {
        double step = scores[point] - scores[point - 1];
        if (scores[point] != 0 || scores[point - 1] != 0)
            analysis->buffer[count++] = step * step * 2 * weights[point] * weights[point - 1] /
                                        (weights[point] + weights[point - 1]);
    }
    double variance =
        fmax(analysis->within_variance, compute_sampling_variance(analysis, magnitude));
    if (count + 1 >= PILOT_POINTS_MIN)
        variance = include_point_noise(variance, analysis->buffer, count, critical_value);
    else if (!analysis->within_degrees_of_freedom && !analysis->is_exact)
        variance += PRIOR_SCORE_VARIANCE;
    return fmax(variance, PILOT_VARIANCE_MIN);
}

static void merge_segments(struct segment *left, const struct segment *right)
{
    double deviation = right->mean - left->mean;
    double fraction = right->weight / (left->weight + right->weight);
    left->squares += right->squares + deviation * deviation * left->weight * fraction;
    left->mean += deviation * fraction;
    left->weight += right->weight;
    left->cost_sum += right->cost_sum;
    left->point_count += right->point_count;
    left->run_count += right->run_count;
    left->is_saturated |= right->is_saturated;
    left->end = right->end;
}

static struct segment summarize_points(const struct history_context *context,
                                       const struct item_analysis *analysis, uint32_t start,
                                       uint32_t end)
{
    struct segment segment = {start};
    for (uint32_t point = start; point < end; point++) {
        uint32_t run_count = context->run_counts[point];
        merge_segments(&segment,
                       &(struct segment){point, point + 1, 1, run_count,
                                         analysis->means[point] * run_count,
                                         context->weights[point], analysis->scores[point]});
        segment.is_saturated |= cost_history_is_saturated(context->history, analysis->item, point);
    }
    return segment;
}

static double get_level(const struct segment *segment)
{
    return segment->cost_sum / segment->run_count;
}

/* The variance of a score at unit weight about the levels of the current segments. */
static struct variance_estimate estimate_residual_variance(const struct item_analysis *analysis)
{
    double squares = 0;
    uint32_t degrees_of_freedom = 0;
    VEC_EACH (segment, analysis->segments)
        if (segment->cost_sum != 0) {
            squares += segment->squares;
            degrees_of_freedom += segment->point_count - 1;
        }
    return (struct variance_estimate){
        fmax(degrees_of_freedom ? squares / degrees_of_freedom : 0, analysis->within_variance),
        degrees_of_freedom + MIN(analysis->within_degrees_of_freedom, WITHIN_DEGREES_MAX)};
}

/* The half-width of the interval of the change from `base` to `changed`, in cost per run. */
static double compute_step_margin(struct item_analysis *analysis, const struct segment *base,
                                  const struct segment *changed, struct variance_estimate residual,
                                  double significance)
{
    double level[SIDES] = {get_level(base), get_level(changed)};
    double sampling_margin = compute_sampling_margin(
        level, (double[]){analysis->sample_cost, analysis->sample_cost},
        (uint32_t[]){base->run_count, changed->run_count},
        get_critical_value(&analysis->cache, significance, NORMAL_DISTRIBUTION));
    if (!residual.degrees_of_freedom) {
        if (analysis->is_exact)
            return sampling_margin;
        residual = (struct variance_estimate){PRIOR_SCORE_VARIANCE +
                                                  compute_sampling_variance(analysis, level[BASE]),
                                              NORMAL_DISTRIBUTION};
    }

    /* A segment that is noisier than the rest of the history contributes its own variance. */
    struct variance_estimate estimate = {.degrees_of_freedom = residual.degrees_of_freedom};
    const struct segment *segments[SIDES] = {base, changed};
    double own_variance[SIDES];
    for (unsigned side = 0; side < SIDES; side++)
        own_variance[side] = segments[side]->point_count > 1
                                 ? segments[side]->squares / (segments[side]->point_count - 1)
                                 : 0;
    for (unsigned side = 0; side < SIDES; side++) {
        double own = own_variance[segments[side]->point_count > 1 ? side : !side];
        estimate.variance += fmax(residual.variance, own) / segments[side]->weight;
        estimate.prior_variance += PRIOR_SCORE_VARIANCE;
    }
    double score_change =
        compute_score(analysis, level[NEW_SIDE]) - compute_score(analysis, level[BASE]);
    double slope = fabs(score_change) > 1e-9 ? (level[NEW_SIDE] - level[BASE]) / score_change
                                             : sqrt(compute_squared_slope(analysis, level[BASE]));
    return fmax(sampling_margin, slope * compute_margin(&analysis->cache, significance, estimate));
}

static struct difference compare_segments(struct item_analysis *analysis,
                                          const struct segment *base, const struct segment *changed,
                                          struct variance_estimate residual, double significance,
                                          bool is_total)
{
    double margin = compute_step_margin(analysis, base, changed, residual, significance);
    double change = get_level(changed) - get_level(base);
    struct difference difference = {
        {get_level(base), get_level(changed)}, change - margin, change + margin};
    difference_widen_interval(
        &difference, (double[SIDES]){},
        (double[]){base->is_saturated ? INFINITY : 0, changed->is_saturated ? INFINITY : 0});
    difference_assign_verdict(&difference, is_total);
    return difference;
}

/* Merges across the least significant step until all are significant. */
static void merge_insignificant_steps(struct item_analysis *analysis, double significance)
{
    struct segment *segments = analysis->segments.at;
    while (analysis->segments.count > 1) {
        struct variance_estimate residual = estimate_residual_variance(analysis);
        uint32_t weakest = NONE;
        double weakest_ratio = INFINITY;
        for (uint32_t i = 1; i < analysis->segments.count; i++) {
            struct difference step = compare_segments(analysis, &segments[i - 1], &segments[i],
                                                      residual, significance, false);
            double change = difference_get_change(&step);
            double ratio = step.high > change ? fabs(change) / (step.high - change) : 0;
            if (step.verdict == VERDICT_SAME && ratio < weakest_ratio) {
                weakest = i;
                weakest_ratio = ratio;
            }
        }
        if (weakest == NONE)
            return;
        merge_segments(&segments[weakest - 1], &segments[weakest]);
        memmove(&segments[weakest], &segments[weakest + 1],
                (--analysis->segments.count - weakest) * sizeof *segments);
    }
}

/* Bonferroni correction over the positions that a step can have. */
static double get_step_significance(const struct history_context *context, uint32_t item)
{
    return context->significance[item] / (context->history->point_count - 1);
}

/* Fills `analysis->segments` with at least one stable range of the first `point_count` points. */
static void find_stable_ranges(const struct history_context *context,
                               struct item_analysis *analysis, uint32_t item, uint32_t point_count)
{
    double magnitude = load_item(context, analysis, item);
    double significance = get_step_significance(context, item);
    double critical_value = get_critical_value(&analysis->cache, significance, NORMAL_DISTRIBUTION);
    double variance =
        estimate_pilot_variance(context, analysis, point_count, magnitude, critical_value);
    find_optimal_segments(&analysis->segmentation, analysis->scores, context->weights, point_count,
                          critical_value * critical_value * variance);
    const index_vec *starts = &analysis->segmentation.starts;
    analysis->segments.count = 0;
    for (uint32_t i = 0; i < starts->count; i++) {
        uint32_t start = starts->at[i];
        uint32_t end = i + 1 < starts->count ? starts->at[i + 1] : point_count;
        struct segment segment = summarize_points(context, analysis, start, end);
        const double *scores = analysis->scores;
        bool is_spike = segment.point_count == 1 && start > 0 && end < point_count &&
                        (scores[start] - scores[start - 1]) * (scores[end] - scores[start]) <= 0;
        if (segment.run_count >= context->level_runs_min && !is_spike)
            VEC_PUSH(&analysis->arena, analysis->segments, segment);
    }
    if (!analysis->segments.count)
        VEC_PUSH(&analysis->arena, analysis->segments,
                 summarize_points(context, analysis, 0, point_count));
    merge_insignificant_steps(analysis, significance);
}

/* Discarded points directly before `changed` belong to it while they are nearer to its level. */
static uint32_t locate_step(const struct item_analysis *analysis, const struct segment *base,
                            const struct segment *changed)
{
    uint32_t point = changed->start;
    while (point > base->end && fabs(analysis->scores[point - 1] - changed->mean) <
                                    fabs(analysis->scores[point - 1] - base->mean))
        point--;
    return point;
}

static void find_item_steps(const struct history_context *context, struct item_analysis *analysis,
                            uint32_t item)
{
    find_stable_ranges(context, analysis, item, context->history->point_count);
    struct variance_estimate residual = estimate_residual_variance(analysis);
    for (uint32_t i = 1; i < analysis->segments.count; i++) {
        const struct segment *changed = &analysis->segments.at[i], *base = changed - 1;
        VEC_PUSH(&analysis->arena, analysis->steps,
                 {item, locate_step(analysis, base, changed), base->start, changed->end,
                  compare_segments(analysis, base, changed, residual,
                                   get_step_significance(context, item),
                                   item == context->history->costs.item_count)});
    }
}

static struct change_point compare_item_newest_point(const struct history_context *context,
                                                     struct item_analysis *analysis, uint32_t item)
{
    uint32_t point = context->history->point_count - 1;
    find_stable_ranges(context, analysis, item, point);
    const struct segment *base = &analysis->segments.at[analysis->segments.count - 1];
    struct segment newest = summarize_points(context, analysis, point, point + 1);
    return (struct change_point){
        item, point, base->start, point + 1,
        compare_segments(analysis, base, &newest, estimate_residual_variance(analysis),
                         context->significance[item], item == context->history->costs.item_count)};
}

static pk_error *analyze_batch(void *argument, uint32_t batch, unsigned worker)
{
    const struct history_context *context = argument;
    const struct cost_history *history = context->history;
    struct item_analysis *analysis = &context->analyses[worker];
    if (!analysis->segmentation.arena) {
        analysis->run_costs = NEW(&analysis->arena, double, history->costs.run_count);
        analysis->means = NEW(&analysis->arena, double, history->point_count);
        analysis->scores = NEW(&analysis->arena, double, history->point_count);
        analysis->buffer = NEW(&analysis->arena, double, history->point_count);
        analysis->segmentation.arena = &analysis->arena;
    }
    for (uint32_t item = batch * ITEMS_PER_BATCH;
         item <= history->costs.item_count && item / ITEMS_PER_BATCH == batch; item++)
        if (context->newest)
            context->newest[item] = compare_item_newest_point(context, analysis, item);
        else
            find_item_steps(context, analysis, item);
    return nullptr;
}

static void analyze_items(struct history_context *context, unsigned jobs)
{
    uint32_t batch_count = context->history->costs.item_count / ITEMS_PER_BATCH + 1;
    history_context_init(context, MAX(MIN(jobs, batch_count), 1));
    workers_run_all(context->worker_count, batch_count, analyze_batch, context);
}

static int compare_change_points(const void *left, const void *right)
{
    const struct change_point *a = left, *b = right;
    return a->item != b->item ? ORDER(a->item, b->item) : ORDER(a->point, b->point);
}

change_point_vec find_change_points(const struct cost_history *history, unsigned jobs,
                                    struct arena *arena)
{
    change_point_vec steps = {};
    if (history->point_count < 2)
        return steps;
    CLEANUP(history_context_deinit) struct history_context context = {history};
    analyze_items(&context, jobs);
    for (unsigned worker = 0; worker < context.worker_count; worker++)
        VEC_APPEND(arena, steps, context.analyses[worker].steps.at,
                   context.analyses[worker].steps.count);
    if (steps.count)
        sort_array(steps.at, steps.count, sizeof *steps.at, compare_change_points);
    return steps;
}

change_point_vec compare_newest_point(const struct cost_history *history, unsigned jobs,
                                      struct arena *arena)
{
    change_point_vec comparisons = {};
    if (history->point_count < 2)
        return comparisons;
    VEC_EXTEND(arena, comparisons, (size_t)history->costs.item_count + 1);
    CLEANUP(history_context_deinit)
    struct history_context context = {history, .newest = comparisons.at};
    analyze_items(&context, jobs);
    return comparisons;
}

double *cost_history_compute_point_means(const struct cost_history *history, uint32_t item,
                                         struct arena *arena)
{
    const struct cost_series *series = cost_table_get_series(&history->costs, item);
    double *means = NEW(arena, double, history->point_count);
    for (uint32_t i = 0, point = 0; i < series->count; i++) {
        while (series_get_run_index(series, i) >= history->first_run[point + 1])
            point++;
        means[point] += series->values[i];
    }
    for (uint32_t point = 0; point < history->point_count; point++)
        means[point] /= history->first_run[point + 1] - history->first_run[point];
    return means;
}
