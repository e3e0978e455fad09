/* A query beyond only_query, only_counters or the keep flags is a usage error, and any other gives
 * the same result as without only_query and only_counters. */
#include "support/api_operations.h"
#include "support/api_testing.h"

enum { ROUND_COUNT = 40 };

/* What a profile can retain, as the public headers describe it. */
enum {
    SAMPLES = 1,
    THREADS = 2,
    ADDRESSES = 4,
    RUN_COSTS = 8,
    RUN_CALLS = 16,
    COUNTERS = 32,
};

/* The fields of a query that an operation reads. */
enum { GROUPING = 1, SPREAD = 2, INLINES = 4, HIDE = 8, FILTERS = 16, PER_RUN = 32 };
enum { COMMON = INLINES | HIDE | FILTERS };

static const struct operation {
    const char *name;
    profile_operation *run;
    unsigned fields, required;
} operations[] = {
    {"pk_report_flat", write_flat_report, COMMON | GROUPING | SPREAD, SAMPLES},
    {"pk_profile_rows", write_rows, COMMON | GROUPING | SPREAD, SAMPLES},
    {"pk_flat_profile_create", write_flat_profile, COMMON | GROUPING | SPREAD, SAMPLES},
    {"pk_report_graph", write_graph_report, COMMON, SAMPLES},
    {"pk_call_graph_create", write_call_graph, COMMON, SAMPLES},
    {"pk_call_tree_create", write_call_trees, COMMON, SAMPLES},
    {"pk_report_source", write_source_report, COMMON, SAMPLES | ADDRESSES},
    {"pk_report_assembly", write_assembly_report, COMMON, SAMPLES | ADDRESSES},
    {"pk_line_costs_create", write_line_costs, COMMON, SAMPLES | ADDRESSES},
    {"pk_report_runs", write_runs_report, COMMON | PER_RUN, SAMPLES},
    {"pk_run_list_create", write_run_list, COMMON | PER_RUN, SAMPLES},
    {"pk_report_diff", write_diff_report, COMMON | PER_RUN, SAMPLES},
    {"pk_comparison_create", write_comparison, COMMON | PER_RUN, SAMPLES},
    {"pk_metric_list_create", write_metric_list, 0, SAMPLES},
    {"pk_module_list_create", write_module_list, FILTERS, SAMPLES | ADDRESSES},
    {"pk_report_html", write_html_report, COMMON, SAMPLES | THREADS | ADDRESSES},
    {"pk_report_counters", write_counters_report, 0, COUNTERS},
    {"pk_convert pprof", write_pprof, COMMON, SAMPLES | THREADS | ADDRESSES},
    {"pk_convert speedscope", write_speedscope, COMMON, SAMPLES | THREADS | ADDRESSES},
    {"pk_convert callgrind", write_callgrind, COMMON, SAMPLES | ADDRESSES},
    {"pk_convert gmon", write_gmon, COMMON, SAMPLES | ADDRESSES},
    {"pk_convert folded", write_folded, COMMON, SAMPLES},
};
enum { OPERATION_COUNT = sizeof operations / sizeof *operations };

static bool has_arc_runs; /* of the capture under test */

static unsigned get_query_requirements(const pk_query *query, unsigned fields)
{
    pk_group by = fields & GROUPING ? query->by : PK_BY_FUNCTION;
    unsigned required = 0;
    if (by == PK_BY_PROCESS || by == PK_BY_THREAD || by == PK_BY_CPU ||
        (fields & FILTERS && query->thread))
        required |= THREADS;
    if (by == PK_BY_LINE || by == PK_BY_FILE || by == PK_BY_ADDRESS ||
        (fields & INLINES && query->inlines) || (fields & HIDE && query->hide) ||
        (fields & FILTERS && (query->focus || query->exclude)))
        required |= ADDRESSES;
    bool filters_arcs = has_arc_runs && (query->focus || query->exclude || query->hide);
    if (fields & PER_RUN || (fields & SPREAD && query->spread))
        required |= query->metric || filters_arcs ? RUN_CALLS : RUN_COSTS;
    return required;
}

static unsigned get_requirements(const struct operation *operation, const pk_query *query)
{
    bool selects_counter_threads = operation->required == COUNTERS && query->thread;
    return operation->required | get_query_requirements(query, operation->fields) |
           (selects_counter_threads ? SAMPLES | THREADS : 0U);
}

static unsigned get_retained(const pk_open_options *options)
{
    return (options->only_counters ? 0U : SAMPLES) |
           (options->only_query ? get_query_requirements(options->only_query, COMMON | GROUPING)
                                : THREADS | ADDRESSES) |
           (options->keep & (PK_KEEP_RUNS | PK_KEEP_TIMES | PK_KEEP_CALLS) ? RUN_COSTS : 0U) |
           (options->keep & PK_KEEP_CALLS ? RUN_CALLS : 0U) |
           (options->keep & PK_KEEP_COUNTERS ? COUNTERS : 0U);
}

static const char *choose_rarely(unsigned *seed, const char *value)
{
    return choose_index(seed, 9) == 0 ? value : nullptr;
}

static pk_query generate_query(unsigned *seed)
{
    pk_query query = {.top = 4 * choose_index(seed, 2)};
    if (choose_index(seed, 2))
        query.by = (pk_group)choose_index(seed, PK_BY_ADDRESS + 1);
    query.metric = choose_rarely(seed, "calls");
    query.inlines = choose_index(seed, 9) == 0;
    query.spread = choose_index(seed, 5) == 0;
    query.function = choose_rarely(seed, "render|codec");
    query.focus = choose_rarely(seed, "render");
    query.exclude = choose_rarely(seed, "mix");
    query.hide = choose_rarely(seed, "^helper$");
    query.module = choose_rarely(seed, "demo");
    query.thread = choose_rarely(seed, ".");
    return query;
}

static size_t rejection_counts[OPERATION_COUNT], success_counts[OPERATION_COUNT];

static void check_operation(size_t index, pk_profile *planned, pk_profile *unplanned,
                            unsigned retained, const pk_query *query, unsigned round)
{
    const struct operation *operation = &operations[index];
    struct operation_output actual = run_operation(operation->run, planned, query);
    if (get_requirements(operation, query) & ~retained) {
        if (actual.error_kind != PK_ERROR_USAGE || !strstr(actual.text, "did not retain"))
            fail_msg("round %u: %s exceeds the plan, but gave: %.300s", round, operation->name,
                     actual.text);
        rejection_counts[index]++;
    } else {
        struct operation_output expected = run_operation(operation->run, unplanned, query);
        if (!outputs_are_equal(actual, expected) ||
            (actual.error_kind && strstr(actual.text, "did not retain")))
            fail_msg("round %u: %s gave\n%.3000s\nand without a plan\n%.3000s", round,
                     operation->name, actual.text, expected.text);
        success_counts[index] += !actual.error_kind;
        free(expected.text);
    }
    free(actual.text);
}

static void test_random_plans(void **state)
{
    const char *const *inputs = *state;
    unsigned seed = (unsigned)strlen(inputs[0]);
    has_arc_runs = strstr(inputs[0], "callgr") || strstr(inputs[0], "gmon");
    for (unsigned round = 0; round < ROUND_COUNT; round++) {
        pk_query only_query = generate_query(&seed);
        only_query.spread = false;
        pk_open_options options = {.keep = (unsigned)choose_index(&seed, 16), .jobs = 1};
        pk_profile *unplanned = open_profile(inputs, options);
        options.only_counters = choose_index(&seed, 8) == 0;
        options.only_query = options.only_counters && round % 2 ? nullptr : &only_query;
        pk_profile *planned = open_profile(inputs, options);
        for (size_t i = 0; i < OPERATION_COUNT; i++) {
            const pk_query query = choose_index(&seed, 2) ? only_query : generate_query(&seed);
            check_operation(i, planned, unplanned, get_retained(&options), &query, round);
        }
        pk_profile_destroy(planned);
        pk_profile_destroy(unplanned);
    }
}

/* Runs last. */
static void test_each_operation_was_both_rejected_and_compared(void **)
{
    for (size_t i = 0; i < OPERATION_COUNT; i++)
        if (!rejection_counts[i] || !success_counts[i])
            fail_msg("%s: %zu rejections and %zu successes", operations[i].name,
                     rejection_counts[i], success_counts[i]);
}

#define CAPTURE_TEST(...) \
    {LIST(__VA_ARGS__)[0], test_random_plans, .initial_state = (void *)LIST(__VA_ARGS__)}

int main()
{
    const struct CMUnitTest tests[] = {
        CAPTURE_TEST("perf/threads/perf.data", DEMO_BINARIES),
        CAPTURE_TEST("perf/fp/perf.data", DEMO_BINARIES),
        CAPTURE_TEST("oprofile/callgraph/oprofile_data", DEMO_BINARIES),
        CAPTURE_TEST("oprofile/threads/oprofile_data", DEMO_BINARIES),
        CAPTURE_TEST("callgrind/instr-cache/callgrind.out"),
        CAPTURE_TEST("gator/perf950-stacks/capture.apc", DEMO_BINARIES),
        CAPTURE_TEST(GMON "gmon.out", GMON "demo"),
        cmocka_unit_test(test_each_operation_was_both_rejected_and_compared),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
