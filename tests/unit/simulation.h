/* Seeded simulations of the statistics, shared by the calibration tests and the benchmark. */
#pragma once

#include "comparison.h"
#include "history_steps.h"
#include "outliers.h"
#include "random.h"
#include <math.h>

enum { SIMULATED_FUNCTIONS = 101, TARGET_FUNCTION = 0 };

/* TARGET_FUNCTION takes 15% of the samples. The others share the rest by Zipf's law. */
struct workload {
    double noise;             /* log-normal sigma of a run's speed, and again of each function */
    double speed_noise;       /* additional sigma of a run's speed only */
    double point_noise;       /* sigma of the speed that the runs of one point share */
    double speed_switch_rate; /* the probability that the machine switches, before a point, between
                                 its normal speed and 1.4 times the cost */
    bool has_uneven_noise;    /* each function's sigma is scaled by a factor from 1/4 to 4 */
    bool has_equal_shares;    /* of the other functions */
    double slow_run_rate;     /* the probability that a run takes 2 to 5 times as long */
    uint32_t samples_per_run; /* 0 means 2,000 */
    uint32_t function_count;  /* 0 means SIMULATED_FUNCTIONS */
    /* If not 0, a comparison is of total costs, in a call tree with this many callees a function.
     */
    uint32_t callee_count;
};

static inline double draw_normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(random_fraction(seed)));
    return radius * cos(2 * M_PI * random_fraction(seed));
}

static inline double draw_poisson(uint64_t *seed, double mean)
{
    if (mean > 100)
        return round(mean + sqrt(mean) * draw_normal(seed));
    double remaining = random_fraction(seed), probability = exp(-mean);
    uint32_t count = 0;
    while (remaining > probability && probability > 0) {
        remaining -= probability;
        probability *= mean / ++count;
    }
    return count;
}

/* `target_factors` multiplies the cost of TARGET_FUNCTION at each point. */
static inline struct cost_history simulate_history(const struct workload *workload,
                                                   uint32_t point_count, uint32_t runs_per_point,
                                                   const double *target_factors, uint64_t *seed,
                                                   struct arena *arena)
{
    uint32_t run_count = point_count * runs_per_point;
    uint32_t item_count = workload->function_count ? workload->function_count : SIMULATED_FUNCTIONS;
    double samples = workload->samples_per_run ? workload->samples_per_run : 2000;
    double *speeds = NEW(arena, double, run_count), *totals = NEW(arena, double, run_count);
    uint32_t *first_run = NEW(arena, uint32_t, point_count + 1);
    bool is_machine_slow = false;
    for (uint32_t point = 0; point < point_count; point++) {
        if (workload->speed_switch_rate > 0)
            is_machine_slow ^= random_fraction(seed) < workload->speed_switch_rate;
        double point_speed = workload->point_noise * draw_normal(seed) + is_machine_slow * log(1.4);
        first_run[point + 1] = first_run[point] + runs_per_point;
        for (uint32_t run = first_run[point]; run < first_run[point + 1]; run++) {
            speeds[run] = exp(point_speed +
                              hypot(workload->noise, workload->speed_noise) * draw_normal(seed));
            if (random_fraction(seed) < workload->slow_run_rate)
                speeds[run] *= 2 + 3 * random_fraction(seed);
        }
    }
    double exponent = workload->has_equal_shares ? 0 : -1, weight_sum = 0;
    for (uint32_t item = 1; item < item_count; item++)
        weight_sum += pow(item, exponent);
    struct cost_series *items = NEW(arena, struct cost_series, item_count);
    for (uint32_t item = 0; item < item_count; item++) {
        double share = item == TARGET_FUNCTION ? 0.15 : 0.85 * pow(item, exponent) / weight_sum;
        double noise =
            workload->noise * (workload->has_uneven_noise ? exp2((item + 2) % 5) / 4 : 1);
        double *values = NEW(arena, double, run_count);
        uint32_t *run_indexes = NEW(arena, uint32_t, run_count), count = 0;
        for (uint32_t run = 0; run < run_count; run++) {
            double factor = item == TARGET_FUNCTION ? target_factors[run / runs_per_point] : 1;
            double cost = draw_poisson(seed, samples * share * factor * speeds[run] *
                                                 exp(noise * draw_normal(seed)));
            totals[run] += cost;
            if (cost > 0) {
                run_indexes[count] = run;
                values[count++] = cost;
            }
        }
        items[item] = (struct cost_series){run_indexes, values, count, 1};
    }
    return (struct cost_history){
        {run_count, item_count, items, {nullptr, totals, run_count, 1}}, point_count, first_run};
}

/* The last function is the root, and TARGET_FUNCTION is a leaf of the greatest depth. */
static inline struct cost_table add_callee_costs(struct cost_table table, uint32_t callee_count,
                                                 struct arena *arena)
{
    const uint32_t root = table.item_count - 1, run_count = table.run_count;
    struct cost_series *items = NEW(arena, struct cost_series, table.item_count);
    double *totals = NEW(arena, double, (size_t)table.item_count *run_count);
    for (uint32_t item = 0; item <= root; item++) {
        series_expand(&table.items[item], totals + (size_t)item * run_count, run_count);
        items[item] =
            (struct cost_series){nullptr, totals + (size_t)item * run_count, run_count, 1};
    }
    for (uint32_t item = 0; item < root; item++) {
        const uint32_t caller = root - (root - item - 1) / callee_count;
        for (uint32_t run = 0; run < run_count; run++)
            totals[caller * run_count + run] += totals[item * run_count + run];
    }
    table.items = items;
    return table;
}

static inline struct cost_table simulate_runs(const struct workload *workload, uint32_t run_count,
                                              double slowdown, uint64_t *seed, struct arena *arena)
{
    struct cost_table table =
        simulate_history(workload, 1, run_count, &slowdown, seed, arena).costs;
    return workload->callee_count ? add_callee_costs(table, workload->callee_count, arena) : table;
}

static inline struct table_comparison simulate_comparison(const struct workload *workload,
                                                          uint32_t base_runs, uint32_t new_runs,
                                                          double slowdown, uint64_t *seed,
                                                          struct arena *arena)
{
    struct cost_table tables[SIDES];
    tables[BASE] = simulate_runs(workload, base_runs, 1, seed, arena);
    tables[NEW_SIDE] = simulate_runs(workload, new_runs, slowdown, seed, arena);
    return compare_cost_tables(tables, arena);
}

/* Fractions of the trials. */
struct comparison_rates {
    double found;       /* TARGET_FUNCTION is slower */
    double false_alarm; /* an unchanged function, or an unchanged total, has a verdict */
    double failed;      /* a gate of 2% fails */
    double covered;     /* the interval of TARGET_FUNCTION contains its true change */
};

static inline struct comparison_rates measure_comparison(struct workload workload,
                                                         uint32_t base_runs, uint32_t new_runs,
                                                         double slowdown, uint32_t trial_count)
{
    uint64_t seed = 1000 * base_runs + new_runs;
    double true_change = 0.15 * (workload.samples_per_run ? workload.samples_per_run : 2000) *
                         (slowdown - 1) * exp(workload.noise * workload.noise);
    uint32_t found = 0, false_alarms = 0, failed = 0, covered = 0;
    for (uint32_t trial = 0; trial < trial_count; trial++) {
        SCRATCH(arena);
        struct table_comparison result =
            simulate_comparison(&workload, base_runs, new_runs, slowdown, &seed, &arena);
        bool has_false_alarm = false, has_failed = false;
        double threshold = 0.02 * result.items[result.item_count].difference.mean[BASE];
        for (uint32_t item = 0; item <= result.item_count; item++)
            has_failed |=
                difference_evaluate_gate(&result.items[item].difference, threshold) == GATE_FAILED;
        failed += has_failed;
        for (uint32_t item = 0; item <= result.item_count; item++)
            if (slowdown == 1 || (item != TARGET_FUNCTION && item != result.item_count))
                has_false_alarm |= result.items[item].difference.verdict != VERDICT_SAME;
        const struct difference *target = &result.items[TARGET_FUNCTION].difference;
        found += target->verdict == VERDICT_SLOWER;
        covered += target->low <= true_change && true_change <= target->high;
        false_alarms += has_false_alarm;
    }
    return (struct comparison_rates){(double)found / trial_count,
                                     (double)false_alarms / trial_count,
                                     (double)failed / trial_count, (double)covered / trial_count};
}

/* Among comparisons in which TARGET_FUNCTION is inconclusive at a gate of 2%: the fraction in which
 * a new comparison with the advised number of runs finds the slowdown. */
static inline double measure_advice(struct workload workload, uint32_t run_count, double slowdown,
                                    uint32_t trial_count)
{
    uint64_t seed = run_count;
    uint32_t confirmed = 0, inconclusive = 0;
    for (uint32_t attempt = 0; inconclusive < trial_count && attempt < 50 * trial_count;
         attempt++) {
        SCRATCH(arena);
        struct table_comparison result =
            simulate_comparison(&workload, run_count, run_count, slowdown, &seed, &arena);
        const struct item_comparison *target = &result.items[TARGET_FUNCTION];
        double threshold = 0.02 * result.items[result.item_count].difference.mean[BASE];
        if (difference_evaluate_gate(&target->difference, threshold) != GATE_INCONCLUSIVE)
            continue;
        uint32_t advised = estimate_required_runs(target, run_count);
        result = simulate_comparison(&workload, advised, advised, slowdown, &seed, &arena);
        confirmed += result.items[TARGET_FUNCTION].difference.verdict == VERDICT_SLOWER;
        inconclusive++;
    }
    return (double)confirmed / inconclusive;
}

/* With a `slowdown` of 1, the fraction of sets with any outlier. Otherwise the last run takes that
 * many times as long, and the result is the fraction in which it is marked slow. */
static inline double measure_outliers(struct workload workload, uint32_t run_count, double slowdown,
                                      uint32_t trial_count)
{
    uint64_t seed = run_count;
    uint32_t marked = 0;
    for (uint32_t trial = 0; trial < trial_count; trial++) {
        SCRATCH(arena);
        struct cost_table table = simulate_runs(&workload, run_count, 1, &seed, &arena);
        for (uint32_t item = 0; item <= table.item_count; item++) {
            const struct cost_series *series = cost_table_get_series(&table, item);
            if (series->count && series_get_run_index(series, series->count - 1) == run_count - 1)
                ((double *)series->values)[series->count - 1] *= slowdown;
        }
        struct outlier_analysis result = find_outliers(&table, &arena);
        marked += slowdown == 1 ? result.outlier_count > 0
                                : result.runs[run_count - 1].kind == OUTLIER_SLOW;
    }
    return (double)marked / trial_count;
}

/* From `point` on, TARGET_FUNCTION costs `factor` times its nominal cost. */
struct level_change {
    uint32_t point;
    double factor;
};

struct history_scenario {
    uint32_t point_count, runs_per_point;
    struct level_change changes[5]; /* ascending; ends at the first with point 0 */
    bool is_spike;                  /* the changes must not be reported */
    bool starts_absent;
};

static inline struct cost_history simulate_scenario(const struct workload *workload,
                                                    const struct history_scenario *scenario,
                                                    uint64_t *seed, struct arena *arena)
{
    double *factors = NEW(arena, double, scenario->point_count), factor = !scenario->starts_absent;
    const struct level_change *next = scenario->changes;
    for (uint32_t point = 0; point < scenario->point_count; point++) {
        if (point && next->point == point)
            factor = next++->factor;
        factors[point] = factor;
    }
    return simulate_history(workload, scenario->point_count, scenario->runs_per_point, factors,
                            seed, arena);
}

/* The fraction of trials with exactly the scenario's steps, at their points, and none in another
 * function. The total may have steps only if the scenario has, or shared ones if the machine's
 * speed switches. */
static inline double measure_history(struct workload workload, struct history_scenario scenario,
                                     uint32_t trial_count)
{
    uint64_t seed = scenario.point_count;
    uint32_t exact = 0;
    for (uint32_t trial = 0; trial < trial_count; trial++) {
        SCRATCH(arena);
        struct cost_history history = simulate_scenario(&workload, &scenario, &seed, &arena);
        struct history_steps steps = find_history_steps(&history, -1, 1, &arena);
        const struct level_change *expected = scenario.changes;
        bool has_steps = expected->point && !scenario.is_spike, is_exact = true;
        VEC_EACH (row, steps.rows) {
            const struct change_point *step = &row->change;
            if (row->is_shared && workload.speed_switch_rate > 0)
                continue;
            if (has_steps && step->item == TARGET_FUNCTION && step->point == expected->point)
                expected++;
            else if (!has_steps || step->item != history.costs.item_count)
                is_exact = false;
        }
        exact += is_exact && (!has_steps || !expected->point);
    }
    return (double)exact / trial_count;
}

/* The fraction of trials in which a gate of 2% on the newest point fails. */
static inline double measure_newest_point_gate(struct workload workload,
                                               struct history_scenario scenario,
                                               uint32_t trial_count)
{
    uint64_t seed = scenario.point_count;
    uint32_t failed = 0;
    for (uint32_t trial = 0; trial < trial_count; trial++) {
        SCRATCH(arena);
        struct cost_history history = simulate_scenario(&workload, &scenario, &seed, &arena);
        failed += find_history_steps(&history, 2, 1, &arena).gate_status == GATE_FAILED;
    }
    return (double)failed / trial_count;
}
