/* The statistics on fixed inputs and against reference computations. */
#include "testing.h"

#include "distributions.h"
#include "segmentation.h"
#include "simulation.h"

static void test_critical_values(void **)
{
    static const struct {
        double significance, expected;
        uint32_t degrees_of_freedom;
    } cases[] = {{0.05, 1.960, NORMAL_DISTRIBUTION},
                 {1e-9, 6.109, NORMAL_DISTRIBUTION},
                 {0.05, 12.706, 1},
                 {0.001, 636.619, 1},
                 {0.05, 4.303, 2},
                 {0.01, 4.032, 5},
                 {0.5, 0.700, 10},
                 {0.001, 3.850, 20},
                 {0.05, 1.962, 1000}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_true(
            fabs(compute_critical_value(cases[i].significance, cases[i].degrees_of_freedom) -
                 cases[i].expected) < 1e-3);
}

static void test_order_statistics(void **)
{
    uint64_t seed = 1;
    for (uint32_t trial = 0; trial < 500; trial++) {
        double values[30];
        uint32_t count = 1 + random_below(&seed, ARRAY_SIZE(values));
        uint32_t rank = random_below(&seed, count), below_count = 0, at_most_count = 0;
        for (uint32_t i = 0; i < count; i++)
            values[i] = random_below(&seed, 10);
        double selected = select_order_statistic(values, count, rank);
        for (uint32_t i = 0; i < count; i++) {
            below_count += values[i] < selected;
            at_most_count += values[i] <= selected;
        }
        assert_true(below_count <= rank && rank < at_most_count);
    }
    assert_true(compute_median((double[]){9, 1, 4, 2}, 4) == 3);
}

static double compute_segment_cost(const double *values, const double *weights, uint32_t start,
                                   uint32_t end)
{
    double weight = 0, sum = 0, squares = 0;
    for (uint32_t i = start; i < end; i++) {
        weight += weights[i];
        sum += weights[i] * values[i];
        squares += weights[i] * values[i] * values[i];
    }
    return squares - sum * sum / weight;
}

static void test_segmentation_equals_unpruned_optimum(void **)
{
    enum { COUNT = 40 };
    SCRATCH(arena);
    struct segmentation segmentation = {&arena};
    uint64_t seed = 1;
    for (uint32_t trial = 0; trial < 200; trial++) {
        double values[COUNT], weights[COUNT], optimum[COUNT + 1] = {};
        double level = 0, penalty = 20 * random_fraction(&seed);
        for (uint32_t end = 1; end <= COUNT; end++) {
            level += random_below(&seed, 8) ? 0 : 3 * draw_normal(&seed);
            values[end - 1] = round(level + draw_normal(&seed));
            weights[end - 1] = 1 + random_below(&seed, 3);
            optimum[end] = INFINITY;
            for (uint32_t start = 0; start < end; start++)
                optimum[end] =
                    fmin(optimum[end], optimum[start] + penalty +
                                           compute_segment_cost(values, weights, start, end));
        }
        find_optimal_segments(&segmentation, values, weights, COUNT, penalty);
        double cost = 0;
        for (uint32_t i = segmentation.starts.count, end = COUNT; i--;
             end = segmentation.starts.at[i])
            cost += penalty + compute_segment_cost(values, weights, segmentation.starts.at[i], end);
        assert_true(fabs(cost - optimum[COUNT]) < 1e-6);
    }
}

/* A table of one item, which is also the total. */
static struct cost_table create_table(const double *values, uint32_t run_count, double sample_cost,
                                      struct arena *arena)
{
    struct cost_series *series = NEW(arena, struct cost_series, 1);
    *series = (struct cost_series){nullptr, values, run_count, sample_cost};
    return (struct cost_table){run_count, 1, series, *series, .is_exact = sample_cost == 0};
}

static void test_comparison_verdicts(void **)
{
    static const struct {
        const char *name;
        uint32_t run_count;
        double sample_cost, values[SIDES][3];
        enum verdict expected;
    } cases[] = {
        {"tenfold, 2 runs", 2, 1, {{950, 1050}, {9500, 10500}}, VERDICT_SLOWER},
        {"one tenth", 3, 1, {{9500, 10500, 10000}, {950, 1050, 1000}}, VERDICT_FASTER},
        {"new", 2, 1, {{}, {190, 210}}, VERDICT_NEW},
        {"gone", 2, 1, {{190, 210}, {}}, VERDICT_GONE},
        {"in one run only", 3, 1, {{}, {0, 5000, 0}}, VERDICT_SAME},
        {"one slow run", 3, 1, {{1000, 1010, 990}, {1000, 9000, 990}}, VERDICT_SAME},
        {"within sampling noise", 3, 1, {{10, 10, 10}, {12, 12, 12}}, VERDICT_SAME},
        {"exact", 3, 0, {{1000, 1000, 1000}, {1001, 1001, 1001}}, VERDICT_SLOWER},
        {"negative", 3, 0, {{-500, -510, -490}, {500, 510, 490}}, VERDICT_SLOWER},
        {"no cost", 3, 0, {}, VERDICT_SAME},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        SCRATCH(arena);
        struct cost_table tables[SIDES];
        for (unsigned side = 0; side < SIDES; side++)
            tables[side] = create_table(cases[i].values[side], cases[i].run_count,
                                        cases[i].sample_cost, &arena);
        struct difference result = compare_cost_tables(tables, &arena).items[0].difference;
        double change = difference_get_change(&result);
        if (result.verdict != cases[i].expected || !(result.low <= change && change <= result.high))
            fail_msg("%s: verdict %d, change %g in [%g, %g]", cases[i].name, result.verdict, change,
                     result.low, result.high);
    }
}

static void test_outliers_do_not_mask_each_other(void **)
{
    SCRATCH(arena);
    static const double totals[] = {1000, 5000, 1020, 990, 5100, 1010, 0, 980, 1005};
    struct cost_table table = create_table(totals, ARRAY_SIZE(totals), 1, &arena);
    struct outlier_analysis result = find_outliers(&table, &arena);
    assert_int_equal(result.outlier_count, 3);
    assert_int_equal(result.runs[1].kind, OUTLIER_SLOW);
    assert_int_equal(result.runs[4].kind, OUTLIER_SLOW);
    assert_int_equal(result.runs[6].kind, OUTLIER_FAST);
}

static void test_exact_history_with_unequal_run_counts(void **)
{
    SCRATCH(arena);
    static const double calls[] = {0, 0, 0, 0, 1000, 1000, 1000, 1001, 1001, 1001, 1001, 0, 0, 0};
    static const uint32_t first_run[] = {0, 1, 4, 6, 7, 8, 9, 11, 14};
    struct cost_history history = {create_table(calls, ARRAY_SIZE(calls), 0, &arena), 8, first_run};
    static const struct {
        uint32_t point;
        double level;
        enum verdict verdict;
    } expected[] = {{2, 1000, VERDICT_NEW}, {4, 1001, VERDICT_SLOWER}, {7, 0, VERDICT_GONE}};
    change_point_vec steps = find_change_points(&history, 1, &arena);
    assert_int_equal(steps.count, 2 * ARRAY_SIZE(expected)); /* the item's, then the total's */
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
        assert_int_equal(steps.at[i].point, expected[i].point);
        assert_true(steps.at[i].difference.mean[NEW_SIDE] == expected[i].level);
        assert_int_equal(steps.at[i].difference.verdict, expected[i].verdict);
    }
    history.point_count = 1;
    assert_int_equal(find_change_points(&history, 1, &arena).count, 0);
    assert_int_equal(compare_newest_point(&history, 1, &arena).count, 0);
}

static void test_newest_point_gate_statuses(void **)
{
    static const struct {
        double newest;
        enum gate_status expected;
    } cases[] = {{1005, GATE_PASSED}, {1060, GATE_INCONCLUSIVE}, {2000, GATE_FAILED}};
    static const uint32_t first_run[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        SCRATCH(arena);
        double costs[] = {3000, 3050, 2950, 1000, 1030, 970, 1020, 980, cases[i].newest};
        struct cost_history history = {create_table(costs, 9, 1, &arena), 9, first_run};
        change_point_vec comparisons = compare_newest_point(&history, 1, &arena);
        assert_int_equal(find_history_steps(&history, 2, 1, &arena).gate_status, cases[i].expected);
        assert_int_equal(comparisons.at[0].base_start, 3);
        assert_true(comparisons.at[0].difference.mean[BASE] == 1000);
    }
}

static void assert_change_points_equal(change_point_vec left, change_point_vec right)
{
    assert_true(left.count > 0);
    assert_int_equal(left.count, right.count);
    for (uint32_t i = 0; i < left.count; i++) {
        assert_int_equal(left.at[i].item, right.at[i].item);
        assert_int_equal(left.at[i].point, right.at[i].point);
        assert_true(left.at[i].difference.low == right.at[i].difference.low);
        assert_true(left.at[i].difference.high == right.at[i].difference.high);
    }
}

static void test_change_points_do_not_depend_on_thread_count(void **)
{
    SCRATCH(arena);
    uint64_t seed = 1;
    struct cost_history history =
        simulate_scenario(&(struct workload){0.05, .function_count = 500},
                          &(struct history_scenario){60, 3, {{20, 3}, {40, 1}}}, &seed, &arena);
    assert_change_points_equal(find_change_points(&history, 1, &arena),
                               find_change_points(&history, 5, &arena));
    assert_change_points_equal(compare_newest_point(&history, 1, &arena),
                               compare_newest_point(&history, 5, &arena));
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_critical_values),
        cmocka_unit_test(test_order_statistics),
        cmocka_unit_test(test_segmentation_equals_unpruned_optimum),
        cmocka_unit_test(test_comparison_verdicts),
        cmocka_unit_test(test_outliers_do_not_mask_each_other),
        cmocka_unit_test(test_exact_history_with_unequal_run_counts),
        cmocka_unit_test(test_newest_point_gate_statuses),
        cmocka_unit_test(test_change_points_do_not_depend_on_thread_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
