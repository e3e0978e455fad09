/* Queries on one profile, in any order and from several threads, give what each gives alone. */
#include "support/api_operations.h"
#include "support/api_testing.h"

#include <pthread.h>

enum { THREAD_COUNT = 4, ORDER_COUNT = 6, THREADED_ROUND_COUNT = 3 };

static const struct step {
    const char *name;
    profile_operation *operation;
    pk_query query;
    bool needs_calls;
} steps[] = {
    {"flat by function", write_flat_report},
    {"flat by line", write_flat_report, {.by = PK_BY_LINE, .inlines = true}},
    {"flat of calls", write_flat_report, {.metric = "calls"}, true},
    {"lines of calls", write_flat_profile, {.metric = "calls", .by = PK_BY_LINE}, true},
    {"flat result", write_flat_profile, {.spread = true}},
    {"rows", write_rows, {.by = PK_BY_MODULE}},
    {"graph", write_graph_report, {.function = "render"}},
    {"graph result", write_call_graph},
    {"trees", write_call_trees},
    {"tree report", write_tree_report, {.function = "render"}},
    {"flame graph", write_flame_graph},
    {"dot", write_graph_dot},
    {"assembly", write_assembly_report, {.top = 3}},
    {"line result", write_line_costs, {.top = 3}},
    {"metrics", write_metric_list},
    {"runs", write_run_list},
    {"modules", write_module_list},
    {"comparison", write_comparison},
    {"html", write_html_report},
    {"pprof", write_pprof},
    {"callgrind", write_callgrind},
    {"folded", write_folded},
};
enum { STEP_COUNT = sizeof steps / sizeof *steps };

struct capture {
    const char *const *inputs;
    bool has_calls;
};

struct worker {
    pk_profile *profile;
    const struct operation_output *expected; /* by step */
    unsigned seed;
    pthread_barrier_t *barrier;
    const char *mismatch; /* the name of a step whose output differed */
};

static pk_profile *open_capture(const struct capture *capture)
{
    return open_profile(capture->inputs, (pk_open_options){.keep = PK_KEEP_CALLS, .jobs = 2});
}

static void *run_shuffled_steps(void *argument)
{
    struct worker *worker = argument;
    size_t order[STEP_COUNT] = {};
    for (size_t i = 0; i < STEP_COUNT; i++) {
        size_t other = choose_index(&worker->seed, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    pthread_barrier_wait(worker->barrier);
    for (size_t i = 0; i < STEP_COUNT; i++) {
        const struct step *step = &steps[order[i]];
        struct operation_output actual =
            run_operation(step->operation, worker->profile, &step->query);
        if (!outputs_are_equal(actual, worker->expected[order[i]]))
            worker->mismatch = step->name;
        free(actual.text);
    }
    return nullptr;
}

static void check_shared_profile(const struct capture *capture,
                                 const struct operation_output *expected, unsigned thread_count,
                                 unsigned seed)
{
    pk_profile *profile = open_capture(capture);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, thread_count);
    pthread_t threads[THREAD_COUNT];
    struct worker workers[THREAD_COUNT];
    for (unsigned i = 0; i < thread_count; i++) {
        workers[i] = (struct worker){profile, expected, seed * THREAD_COUNT + i, &barrier};
        assert_int_equal(pthread_create(&threads[i], nullptr, run_shuffled_steps, &workers[i]), 0);
    }
    for (unsigned i = 0; i < thread_count; i++)
        pthread_join(threads[i], nullptr);
    pthread_barrier_destroy(&barrier);
    pk_profile_destroy(profile);
    for (unsigned i = 0; i < thread_count; i++)
        if (workers[i].mismatch)
            fail_msg("'%s' differs with seed %u and %u threads", workers[i].mismatch, seed,
                     thread_count);
}

static void test_queries_are_independent(void **state)
{
    const struct capture *capture = *state;
    struct operation_output expected[STEP_COUNT];
    for (size_t i = 0; i < STEP_COUNT; i++) {
        pk_profile *profile = open_capture(capture);
        expected[i] = run_operation(steps[i].operation, profile, &steps[i].query);
        pk_profile_destroy(profile);
        bool expects_error = steps[i].needs_calls && !capture->has_calls;
        if (expected[i].error_kind != (expects_error ? PK_ERROR_MISMATCH : 0))
            fail_msg("'%s' alone: %s", steps[i].name, expected[i].text);
        assert_int_not_equal(expected[i].size, 0);
    }
    for (unsigned seed = 1; seed <= ORDER_COUNT; seed++)
        check_shared_profile(capture, expected, 1, seed);
    for (unsigned seed = 1; seed <= THREADED_ROUND_COUNT; seed++)
        check_shared_profile(capture, expected, THREAD_COUNT, ORDER_COUNT + seed);
    for (size_t i = 0; i < STEP_COUNT; i++)
        free(expected[i].text);
}

#define CAPTURE_TEST(name, ...) \
    { \
        name, test_queries_are_independent, .initial_state = &(struct capture) \
        { \
            __VA_ARGS__ \
        } \
    }

int main()
{
    const struct CMUnitTest tests[] = {
        CAPTURE_TEST("gmon", GMON_RUNS, true),
        CAPTURE_TEST("gmon C++", LIST("gmon/cxx/shapes", "gmon/cxx/gmon.out"), true),
        CAPTURE_TEST("perf", PERF_STACKS),
        CAPTURE_TEST("mixed",
                     LIST("perf/fp/perf.data", DEMO_BINARIES, GMON "demo", GMON "gmon.out"), true),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
