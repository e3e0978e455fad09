#include "outliers.h"

#include "distributions.h"
#include "sort.h"
#include <math.h>

/* The nominal probability of any false alarm in a set of runs, for totals and again for shares. */
static constexpr double SIGNIFICANCE = 0.01;
/* The smallest deviation that is reported: relative for a total, absolute for a share. */
static constexpr double EFFECT_MIN = 0.05;
/* The standard deviation of the square root of a Poisson count tends to 0.5; small counts exceed
 * that. */
static constexpr double ROOT_COUNT_DEVIATION = 0.6;

struct outlier_context {
    const struct cost_table *table;
    struct outlier_analysis result;
    double *totals, *scores, *buffer; /* by run */
    struct keyed *order;              /* by rank */
    struct critical_value_cache cache;
};

static double compute_signed_root(double value)
{
    return copysign(sqrt(fabs(value)), value);
}

static double compute_run_median(struct outlier_context *context, const double *values)
{
    uint32_t run_count = context->table->run_count;
    return compute_median(memcpy(context->buffer, values, run_count * sizeof *values), run_count);
}

static bool exceeds_sampling_noise(struct outlier_context *context, uint32_t item, double cost,
                                   double expected_cost, double significance)
{
    return fabs(compute_signed_root(cost) - compute_signed_root(expected_cost)) >
           ROOT_COUNT_DEVIATION * sqrt(cost_table_get_sample_cost(context->table, item)) *
               get_critical_value(&context->cache, significance, NORMAL_DISTRIBUTION);
}

/* Sorts `order` by the distance of `scores` from their median, and returns the rank of the first
 * outlier. Each run of the outer half is tested against the runs nearer to the median, so outliers
 * cannot mask each other. */
static uint32_t rank_outliers(struct outlier_context *context, double significance,
                              double prior_deviation)
{
    uint32_t run_count = context->table->run_count;
    double median = compute_run_median(context, context->scores);
    for (uint32_t run = 0; run < run_count; run++) {
        /* Non-negative doubles sort as their bit patterns do. */
        double distance = fabs(context->scores[run] - median);
        context->order[run].id = run;
        memcpy(&context->order[run].key, &distance, sizeof distance);
    }
    sort_keyed(context->order, run_count);
    double mean = 0, squares = 0;
    for (uint32_t rank = 0; rank < run_count; rank++) {
        double deviation = context->scores[context->order[rank].id] - mean;
        if (rank > run_count / 2 && deviation != 0) {
            /* Trimming more runs understates the variance more, so the level falls with the number
             * of outliers that the test would declare. */
            double outlier_count = run_count - rank, scale = 1 + 1.0 / rank;
            struct variance_estimate estimate = {scale * squares / (rank - 1), rank - 1,
                                                 scale * prior_deviation * prior_deviation};
            if (fabs(deviation) >
                compute_margin(&context->cache, significance / pow(outlier_count, 4), estimate))
                return rank;
        }
        mean += deviation / (rank + 1);
        squares += deviation * deviation * rank / (rank + 1);
    }
    return run_count;
}

static void mark_total_outliers(struct outlier_context *context)
{
    uint32_t run_count = context->table->run_count;
    double median = context->result.median_total, significance = SIGNIFICANCE / run_count;
    /* asinh is logarithmic for totals near the median, and defined for 0 and negative totals. */
    double scale = median != 0 ? fabs(median) / 20 : 1;
    for (uint32_t run = 0; run < run_count; run++)
        context->scores[run] = asinh(context->totals[run] / scale);
    for (uint32_t rank = rank_outliers(context, significance, PRIOR_RELATIVE_NOISE);
         rank < run_count; rank++) {
        uint32_t run = context->order[rank].id;
        double total = context->totals[run];
        if (fabs(total - median) > EFFECT_MIN * fabs(median) &&
            exceeds_sampling_noise(context, context->table->item_count, total, median,
                                   significance))
            context->result.runs[run].kind = total > median ? OUTLIER_SLOW : OUTLIER_FAST;
    }
}

/* Names, for each slow or fast run, the item furthest from its own median in that direction. */
static void attribute_total_outliers(struct outlier_context *context)
{
    SCRATCH(scratch);
    uint32_t run_count = context->table->run_count;
    double *largest_excess = NEW(&scratch, double, run_count);
    for (uint32_t item = 0; item < context->table->item_count; item++) {
        struct cost_series series = context->table->items[item];
        double median = 0;
        /* An item in under half of the runs has a median of 0, and only those runs are visited. */
        if (series.count >= run_count - series.count) {
            series_expand(&series, context->scores, run_count);
            series = (struct cost_series){.values = context->scores, .count = run_count};
            median = compute_run_median(context, context->scores);
        }
        for (uint32_t i = 0; i < series.count; i++) {
            uint32_t run = series_get_run_index(&series, i);
            struct outlier *outlier = &context->result.runs[run];
            double excess = (series.values[i] - median) * (outlier->kind == OUTLIER_SLOW ? 1 : -1);
            if (outlier->kind != OUTLIER_NONE && excess > largest_excess[run]) {
                largest_excess[run] = excess;
                outlier->item = item;
            }
        }
    }
}

static double get_share(const struct outlier_context *context, uint32_t run, double cost)
{
    return context->totals[run] > 0 ? cost / context->totals[run] : 0;
}

/* When one share grows the others shrink, so a decrease counts half. */
static double get_shape_priority(const struct outlier *outlier)
{
    double excess = outlier->share - outlier->median_share;
    return fmax(excess, -excess / 2);
}

static void mark_shape_outlier(struct outlier_context *context, uint32_t run,
                               struct outlier candidate, double significance)
{
    struct outlier *current = &context->result.runs[run];
    double total = context->totals[run];
    if (total > 0 && fabs(candidate.share - candidate.median_share) > EFFECT_MIN &&
        exceeds_sampling_noise(context, candidate.item, candidate.share * total,
                               candidate.median_share * total, significance) &&
        (current->kind == OUTLIER_NONE ||
         (current->kind == OUTLIER_SHAPE &&
          get_shape_priority(&candidate) > get_shape_priority(current))))
        *current = candidate;
}

static void test_item_shares(struct outlier_context *context, uint32_t item, double significance,
                             double *shares)
{
    const struct cost_series *series = &context->table->items[item];
    uint32_t run_count = context->table->run_count;
    if (series->count < run_count - series->count) { /* the median and its spread are 0 */
        for (uint32_t i = 0; i < series->count; i++) {
            uint32_t run = series_get_run_index(series, i);
            double share = get_share(context, run, series->values[i]);
            mark_shape_outlier(context, run, (struct outlier){OUTLIER_SHAPE, item, share},
                               significance);
        }
        return;
    }
    series_expand(series, shares, run_count);
    for (uint32_t run = 0; run < run_count; run++) {
        shares[run] = get_share(context, run, shares[run]);
        context->scores[run] = compute_signed_root(shares[run]);
    }
    double median = compute_run_median(context, shares);
    for (uint32_t rank = rank_outliers(context, significance, PRIOR_RELATIVE_NOISE / 2);
         rank < run_count; rank++) {
        uint32_t run = context->order[rank].id;
        mark_shape_outlier(context, run, (struct outlier){OUTLIER_SHAPE, item, shares[run], median},
                           significance);
    }
}

static bool has_large_share(const struct outlier_context *context, const struct cost_series *series)
{
    for (uint32_t i = 0; i < series->count; i++)
        if (get_share(context, series_get_run_index(series, i), series->values[i]) > EFFECT_MIN)
            return true;
    return false;
}

static void mark_shape_outliers(struct outlier_context *context)
{
    SCRATCH(scratch);
    const struct cost_table *table = context->table;
    index_vec large_items = {};
    for (uint32_t item = 0; item < table->item_count; item++)
        if (has_large_share(context, &table->items[item]))
            VEC_PUSH(&scratch, large_items, item);
    double *shares = NEW(&scratch, double, table->run_count);
    VEC_EACH (item, large_items)
        test_item_shares(context, *item, SIGNIFICANCE / table->run_count / large_items.count,
                         shares);
}

static uint32_t count_outliers(const struct outlier_context *context)
{
    uint32_t count = 0;
    for (uint32_t run = 0; run < context->table->run_count; run++)
        count += context->result.runs[run].kind != OUTLIER_NONE;
    return count;
}

struct outlier_analysis find_outliers(const struct cost_table *table, struct arena *arena)
{
    SCRATCH(scratch);
    uint32_t run_count = table->run_count;
    struct outlier_context context = {.table = table,
                                      .result = {NEW(arena, struct outlier, run_count)},
                                      .totals = NEW(&scratch, double, run_count),
                                      .scores = NEW(&scratch, double, run_count),
                                      .buffer = NEW(&scratch, double, run_count),
                                      .order = NEW(&scratch, struct keyed, run_count)};
    for (uint32_t run = 0; run < run_count; run++)
        context.result.runs[run].item = NONE;
    series_expand(&table->total, context.totals, run_count);
    context.result.median_total = compute_run_median(&context, context.totals);
    if (run_count < OUTLIER_RUNS_MIN)
        return context.result;
    mark_total_outliers(&context);
    if (count_outliers(&context))
        attribute_total_outliers(&context);
    mark_shape_outliers(&context);
    context.result.outlier_count = count_outliers(&context);
    return context.result;
}
