/* calibration TRIALS [SECTION]: prints the simulation tables of docs/compare.md. */
#include "simulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static const struct {
    const char *name;
    struct workload workload;
} CONDITIONS[] = {
    {"sampling only", {}},
    {"5%", {.noise = 0.05}},
    {"10%", {.noise = 0.10}},
    {"5%, equal shares", {.noise = 0.05, .has_equal_shares = true}},
    {"5%, uneven", {.noise = 0.05, .has_uneven_noise = true}},
    {"5%, slow runs", {.noise = 0.05, .slow_run_rate = 0.05}},
    {"2%, speed 15%", {.noise = 0.02, .speed_noise = 0.15}},
    {"5%, uneven, 200,000 samples",
     {.noise = 0.05, .has_uneven_noise = true, .samples_per_run = 200'000}},
    {"10%, 5 functions", {.noise = 0.10, .function_count = 5}},
    {"20%", {.noise = 0.20}},
    {"5%, uneven, slow runs", {.noise = 0.05, .has_uneven_noise = true, .slow_run_rate = 0.05}},
    {"5%, totals of a tree", {.noise = 0.05, .callee_count = 2}},
    {"10%, totals of a chain", {.noise = 0.10, .callee_count = 1}},
    {"5%, uneven, slow runs, totals of a tree",
     {.noise = 0.05, .has_uneven_noise = true, .slow_run_rate = 0.05, .callee_count = 2}},
};

static void print_rate(double rate)
{
    printf(" %.1f%% |", 100 * rate);
}

static void print_header(const char *titles)
{
    printf("\n| %s |\n|---|", titles);
    for (const char *separator = titles; (separator = strchr(separator, '|')); separator++)
        printf("---:|");
}

static void print_power(uint32_t trial_count)
{
    static const struct {
        const char *name;
        struct workload workload;
        double slowdown;
    } rows[] = {
        {"10x, 5%", {0.05}, 10},
        {"2x, 5%", {0.05}, 2},
        {"2x, 10%", {0.10}, 2},
        {"1.5x, 5%", {0.05}, 1.5},
        {"1.2x, 3%", {0.03}, 1.2},
        {"1.2x, 3%, equal shares", {0.03, .has_equal_shares = true}, 1.2},
        {"2x, 5%, slow runs", {0.05, .slow_run_rate = 0.05}, 2},
        {"1.5x, 2%, speed 15%", {0.02, .speed_noise = 0.15}, 1.5},
    };
    static const uint32_t run_counts[] = {1, 2, 3, 5, 10};
    print_header("Slowdown, noise | 1 run | 2 | 3 | 5 | 10 | 10 base, 1 new | Another function "
                 "named, 3 runs | "
                 "Interval covers, 3 runs");
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        printf("\n| %s |", rows[i].name);
        struct comparison_rates at_three = {};
        for (size_t k = 0; k < ARRAY_SIZE(run_counts); k++) {
            struct comparison_rates rates = measure_comparison(
                rows[i].workload, run_counts[k], run_counts[k], rows[i].slowdown, trial_count);
            print_rate(rates.found);
            at_three = run_counts[k] == 3 ? rates : at_three;
        }
        print_rate(
            measure_comparison(rows[i].workload, 10, 1, rows[i].slowdown, trial_count).found);
        print_rate(at_three.false_alarm);
        print_rate(at_three.covered);
    }
}

static void print_gate_grid(uint32_t trial_count)
{
    static const double noises[] = {0, 0.05, 0.10, 0.20}, slowdowns[] = {1.2, 1.5, 2, 3, 10};
    static const uint32_t run_counts[][SIDES] = {{1, 1}, {2, 2}, {3, 3}, {5, 5}, {2, 1}};
    print_header("Noise, slowdown | Gate fails, 1 run | 2 | 3 | 5 | 2 base, 1 new");
    for (size_t i = 0; i < ARRAY_SIZE(noises); i++)
        for (size_t j = 0; j < ARRAY_SIZE(slowdowns); j++) {
            printf("\n| %g%%, %gx |", 100 * noises[i], slowdowns[j]);
            for (size_t k = 0; k < ARRAY_SIZE(run_counts); k++)
                print_rate(measure_comparison((struct workload){noises[i]}, run_counts[k][BASE],
                                              run_counts[k][NEW_SIDE], slowdowns[j],
                                              trial_count / 2)
                               .failed);
        }
}

static void print_false_alarms(uint32_t trial_count)
{
    static const uint32_t run_counts[][SIDES] = {{1, 1},  {2, 1},  {1, 2},   {2, 2},
                                                 {3, 3},  {5, 5},  {10, 10}, {10, 1},
                                                 {1, 10}, {2, 10}, {20, 3}};
    print_header("Noise | 1 and 1 | 2 and 1 | 1 and 2 | 2 and 2 | 3 and 3 | 5 and 5 | 10 and 10 | "
                 "10 and 1 | "
                 "1 and 10 | 2 and 10 | 20 and 3");
    for (size_t i = 0; i < ARRAY_SIZE(CONDITIONS); i++) {
        printf("\n| %s |", CONDITIONS[i].name);
        for (size_t k = 0; k < ARRAY_SIZE(run_counts); k++)
            print_rate(measure_comparison(CONDITIONS[i].workload, run_counts[k][BASE],
                                          run_counts[k][NEW_SIDE], 1, trial_count)
                           .false_alarm);
    }
}

static void print_advice(uint32_t trial_count)
{
    static const double rows[][2] = {{1.2, 0.03}, {1.2, 0.05}, {1.3, 0.10}, {1.5, 0.10}};
    print_header("Slowdown, noise | Advised after 1 run | 2 | 3 | 5");
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        printf("\n| %gx, %g%% |", rows[i][0], 100 * rows[i][1]);
        for (uint32_t run_count = 1; run_count <= 5; run_count += run_count == 3 ? 2U : 1U)
            print_rate(measure_advice((struct workload){rows[i][1]}, run_count, rows[i][0],
                                      trial_count / 4));
    }
}

static void print_outliers(uint32_t trial_count)
{
    static const uint32_t run_counts[] = {3, 5, 10, 30};
    print_header("Noise | False mark, 3 runs | 5 | 10 | 30 | 3x run marked, 3 runs | 5");
    for (size_t i = 0; i < ARRAY_SIZE(CONDITIONS); i++) {
        if (CONDITIONS[i].workload.slow_run_rate > 0 || CONDITIONS[i].workload.callee_count)
            continue;
        printf("\n| %s |", CONDITIONS[i].name);
        for (size_t k = 0; k < ARRAY_SIZE(run_counts); k++)
            print_rate(measure_outliers(CONDITIONS[i].workload, run_counts[k], 1, trial_count));
        for (size_t k = 0; k < 2; k++)
            print_rate(measure_outliers(CONDITIONS[i].workload, run_counts[k], 3, trial_count));
    }
}

static void print_histories(uint32_t trial_count)
{
    static const struct {
        const char *name;
        struct workload workload;
        struct history_scenario scenario;
    } rows[] = {
        {"flat", {0.05}, {40}},
        {"flat, 5 points", {0.05}, {5}},
        {"flat, uneven noise", {0.05, .has_uneven_noise = true}, {40}},
        {"flat, slow runs", {0.05, .slow_run_rate = 0.05}, {40}},
        {"flat, 10% noise shared by a point's runs", {0.05, .point_noise = 0.1}, {40}},
        {"3x spike at one point", {0.05}, {40, 0, {{20, 3}, {21, 1}}, .is_spike = true}},
        {"1.5x step", {0.05}, {40, 0, {{20, 1.5}}}},
        {"1.5x step, slow runs", {0.05, .slow_run_rate = 0.05}, {40, 0, {{20, 1.5}}}},
        {"1.2x step", {0.05}, {40, 0, {{20, 1.2}}}},
        {"three steps: 1.5x, 2.5x, 1x", {0.05}, {40, 0, {{10, 1.5}, {20, 2.5}, {30, 1}}}},
        {"three steps in 10 points", {0.05}, {10, 0, {{3, 2}, {5, 4}, {8, 2}}}},
        {"four steps in 10 points", {0.05}, {10, 0, {{2, 2}, {4, 1}, {6, 2}, {8, 1}}}},
        {"steps at consecutive points: 2x, 4x", {0.05}, {10, 0, {{5, 2}, {6, 4}}}},
        {"flat, 10 points, 10% noise shared by a point's runs", {0.05, .point_noise = 0.1}, {10}},
        {"flat, 10 points, speed switches", {0.05, .speed_switch_rate = 0.15}, {10}},
        {"flat, speed switches", {0.05, .speed_switch_rate = 0.1}, {40}},
        {"2x step, speed switches", {0.05, .speed_switch_rate = 0.1}, {40, 0, {{20, 2}}}},
        {"appears, then vanishes", {0.05}, {40, 0, {{10, 1}, {30, 0}}, .starts_absent = true}},
    };
    print_header("History | Exactly right, 3 runs a point | 1 run a point");
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        printf("\n| %s |", rows[i].name);
        struct history_scenario scenario = rows[i].scenario;
        for (unsigned column = 0; column < 2; column++) {
            scenario.runs_per_point = column ? 1 : 3;
            print_rate(measure_history(rows[i].workload, scenario, trial_count / 2));
        }
    }
}

static void print_newest_point_gates(uint32_t trial_count)
{
    static const struct {
        const char *name;
        struct workload workload;
        struct history_scenario scenario;
    } rows[] = {
        {"unchanged", {0.05}, {20}},
        {"unchanged, 3 points", {0.05}, {3}},
        {"unchanged, after an earlier 2x step", {0.05}, {20, 0, {{10, 2}}}},
        {"unchanged, slow runs", {0.05, .slow_run_rate = 0.05}, {20}},
        {"unchanged, 10% noise shared by a point's runs", {0.05, .point_noise = 0.1}, {20}},
        {"unchanged, speed switches", {0.05, .speed_switch_rate = 0.1}, {20}},
        {"2x, speed switches", {0.05, .speed_switch_rate = 0.1}, {20, 0, {{19, 2}}}},
        {"1.5x", {0.05}, {20, 0, {{19, 1.5}}}},
        {"2x", {0.05}, {20, 0, {{19, 2}}}},
        {"2x, 3 points", {0.05}, {3, 0, {{2, 2}}}},
    };
    print_header("Newest point | Gate fails, 3 runs a point | 1 run a point");
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        printf("\n| %s |", rows[i].name);
        struct history_scenario scenario = rows[i].scenario;
        for (unsigned column = 0; column < 2; column++) {
            scenario.runs_per_point = column ? 1 : 3;
            print_rate(measure_newest_point_gate(rows[i].workload, scenario, trial_count / 2));
        }
    }
}

static void print_speed(uint32_t)
{
    SCRATCH(arena);
    uint64_t seed = 1;
    struct cost_history history = simulate_scenario(
        &(struct workload){0.05, .samples_per_run = 2'000'000, .function_count = 2000},
        &(struct history_scenario){1000, 3, {{500, 1.5}}}, &seed, &arena);
    clock_t start = clock();
    change_point_vec steps = find_change_points(&history, 1, &arena);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("\n1,000 points of 3 runs, 2,000 functions: %" PRIu32
           " steps in %.2f s of CPU time on one thread; peak memory with the input %ld MB",
           steps.count, seconds, usage.ru_maxrss / 1024);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*print)(uint32_t trial_count);
    } sections[] = {{"power", print_power},
                    {"grid", print_gate_grid},
                    {"alarms", print_false_alarms},
                    {"advice", print_advice},
                    {"outliers", print_outliers},
                    {"history", print_histories},
                    {"newest", print_newest_point_gates},
                    {"speed", print_speed}};
    uint32_t trial_count = argc > 1 ? (uint32_t)strtoul(argv[1], nullptr, 10) : 0;
    unsigned printed_count = 0;
    for (size_t i = 0; trial_count >= 4 && i < ARRAY_SIZE(sections); i++)
        if (argc < 3 || strcmp(argv[2], sections[i].name) == 0) {
            sections[i].print(trial_count);
            putchar('\n');
            printed_count++;
        }
    if (!printed_count)
        fputs("usage: calibration TRIALS [power|grid|alarms|advice|outliers|history|newest|speed]\n"
              "TRIALS is at least 4\n",
              stderr);
    return printed_count ? 0 : 2;
}
