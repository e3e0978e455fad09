/* False alarm rates and power of the statistics, by seeded simulation. tests/bench/calibration.c
 * covers more conditions with more trials. */
#include "testing.h"

#include "simulation.h"

enum { TRIALS = 200 };

#define assert_rate_in_range(name, rate, minimum, maximum) \
    do { \
        double rate_ = (rate); \
        if (!(rate_ >= (minimum) && rate_ <= (maximum))) \
            fail_msg("%s: rate %.3f is outside [%g, %g]", name, rate_, (double)(minimum), \
                     (double)(maximum)); \
    } while (0)

static void test_comparison_power(void **)
{
    static const struct {
        const char *name;
        uint32_t run_count;
        struct workload workload;
        double slowdown, minimum;
    } cases[] = {
        {"3 runs, 2x", 3, {0.05}, 2, 0.95},
        {"3 runs, 10x", 3, {0.05}, 10, 1},
        {"5 runs, 1.5x", 5, {0.05}, 1.5, 0.95},
        {"5 runs, 2x, 10% noise", 5, {0.10}, 2, 0.95},
        {"10 runs, 1.2x", 10, {0.03}, 1.2, 0.95},
        {"2 runs, 2x", 2, {0.05}, 2, 0.95},
        {"3 runs, 2x, variable speed", 3, {0.02, .speed_noise = 0.15}, 2, 0.95},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct comparison_rates rates = measure_comparison(
            cases[i].workload, cases[i].run_count, cases[i].run_count, cases[i].slowdown, TRIALS);
        assert_rate_in_range(cases[i].name, rates.found, cases[i].minimum, 1);
        assert_rate_in_range(cases[i].name, rates.false_alarm, 0, 0.05);
        assert_rate_in_range(cases[i].name, rates.covered, 0.95, 1);
    }
}

static void test_comparison_false_alarms(void **)
{
    static const struct {
        const char *name;
        uint32_t base_runs, new_runs;
        struct workload workload;
    } cases[] = {
        {"1 run, sampling noise only", 1, 1, {}},
        {"2 runs", 2, 2, {0.05}},
        {"3 runs, 10% noise", 3, 3, {0.10}},
        {"10 runs and 1", 10, 1, {0.05}},
        {"2 runs and 10", 2, 10, {0.10}},
        {"uneven noise", 3, 3, {0.05, .has_uneven_noise = true}},
        {"1 run, 10% noise", 1, 1, {0.10}},
        {"2 runs and 1, slow runs", 2, 1, {0.05, .slow_run_rate = 0.05}},
        {"1 run and 2, slow runs", 1, 2, {0.05, .slow_run_rate = 0.05}},
        {"1 run and 10, slow runs", 1, 10, {0.05, .slow_run_rate = 0.05}},
        {"2 runs and 1, uneven noise", 2, 1, {0.05, .has_uneven_noise = true}},
        {"total costs of a tree", 3, 3, {0.05, .callee_count = 2}},
        {"total costs of a chain", 3, 3, {0.10, .callee_count = 1}},
        {"slow runs", 5, 5, {0.05, .slow_run_rate = 0.05}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_rate_in_range(
            cases[i].name,
            measure_comparison(cases[i].workload, cases[i].base_runs, cases[i].new_runs, 1, TRIALS)
                .false_alarm,
            0, 0.05);
}

static void test_more_runs_fail_the_gate_at_least_as_often_as_one(void **)
{
    enum { GRID_TRIALS = 50 };
    static const double noises[] = {0.02, 0.10, 0.20}, slowdowns[] = {1.5, 2, 10};
    for (size_t i = 0; i < ARRAY_SIZE(noises); i++)
        for (size_t k = 0; k < ARRAY_SIZE(slowdowns); k++) {
            struct workload workload = {noises[i]};
            double one_run = measure_comparison(workload, 1, 1, slowdowns[k], GRID_TRIALS).failed;
            for (uint32_t runs = 2; runs <= 3; runs++) {
                double rate =
                    measure_comparison(workload, runs, runs, slowdowns[k], GRID_TRIALS).failed;
                if (rate < one_run)
                    fail_msg("%gx at noise %g: rate %g with %" PRIu32 " runs, %g with 1",
                             slowdowns[k], noises[i], rate, runs, one_run);
            }
        }
    assert_rate_in_range("10x, 1 run",
                         measure_comparison((struct workload){0.05}, 1, 1, 10, TRIALS).failed, 0.99,
                         1);
}

static void test_advised_run_count_finds_the_slowdown(void **)
{
    assert_rate_in_range("1 run", measure_advice((struct workload){0.05}, 1, 1.2, 50), 0.8, 1);
    assert_rate_in_range("3 runs", measure_advice((struct workload){0.05}, 3, 1.2, 50), 0.8, 1);
}

static void test_outlier_rates(void **)
{
    static const uint32_t run_counts[] = {3, 5, 10};
    for (size_t i = 0; i < ARRAY_SIZE(run_counts); i++) {
        struct workload workload = {0.05};
        assert_rate_in_range("no outlier", measure_outliers(workload, run_counts[i], 1, TRIALS), 0,
                             0.05);
        assert_rate_in_range("3x run", measure_outliers(workload, run_counts[i], 3, 50), 0.85, 1);
    }
}

static void test_history_rates(void **)
{
    static const struct {
        const char *name;
        struct history_scenario scenario;
        double minimum;
    } cases[] = {
        {"flat", {40, 3}, 0.95},
        {"flat, 1 run a point", {40, 1}, 0.95},
        {"step", {40, 3, {{20, 1.5}}}, 0.9},
        {"step, 1 run a point", {40, 1, {{20, 2}}}, 0.9},
        {"three steps", {40, 3, {{10, 1.5}, {20, 2.5}, {30, 1}}}, 0.9},
        {"three steps in 10 points", {10, 3, {{3, 2}, {5, 4}, {8, 2}}}, 0.9},
        {"four steps in 10 points", {10, 3, {{2, 2}, {4, 1}, {6, 2}, {8, 1}}}, 0.9},
        {"steps at consecutive points", {10, 3, {{5, 2}, {6, 4}}}, 0.9},
        {"spike", {40, 3, {{20, 3}, {21, 1}}, .is_spike = true}, 0.95},
        {"appears and vanishes", {40, 3, {{10, 1}, {30, 0}}, .starts_absent = true}, 0.9},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_rate_in_range(cases[i].name,
                             measure_history((struct workload){0.05}, cases[i].scenario, 60),
                             cases[i].minimum, 1);
}

static void test_speed_switches_are_no_steps_in_functions(void **)
{
    struct workload workload = {0.05, .speed_switch_rate = 0.15};
    assert_rate_in_range("flat", measure_history(workload, (struct history_scenario){20, 3}, 60),
                         0.95, 1);
    assert_rate_in_range("2x step",
                         measure_history(workload, (struct history_scenario){20, 3, {{10, 2}}}, 60),
                         0.9, 1);
}

static void test_newest_point_gate_rates(void **)
{
    static const struct {
        const char *name;
        struct history_scenario scenario;
        double minimum, maximum;
    } cases[] = {
        {"unchanged", {12, 3}, 0, 0.05},
        {"unchanged after an earlier step", {12, 3, {{6, 2}}}, 0, 0.05},
        {"1.5x", {12, 3, {{11, 1.5}}}, 0.95, 1},
        {"2x, 1 run a point", {12, 1, {{11, 2}}}, 0.95, 1},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_rate_in_range(
            cases[i].name,
            measure_newest_point_gate((struct workload){0.05}, cases[i].scenario, 100),
            cases[i].minimum, cases[i].maximum);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_comparison_power),
        cmocka_unit_test(test_comparison_false_alarms),
        cmocka_unit_test(test_more_runs_fail_the_gate_at_least_as_often_as_one),
        cmocka_unit_test(test_advised_run_count_finds_the_slowdown),
        cmocka_unit_test(test_outlier_rates),
        cmocka_unit_test(test_history_rates),
        cmocka_unit_test(test_speed_switches_are_no_steps_in_functions),
        cmocka_unit_test(test_newest_point_gate_rates),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
