/* Result objects against the corpus's reference values (exact.tsv, expected.tsv and
 * expected.folded), and their argument checks. */
#include "support/api_testing.h"

static constexpr double GMON_PERIOD_NS = 1e7;

static const pk_flat_row *find_row(const pk_flat_profile *flat, const char *label)
{
    const pk_flat_row *row;
    for (size_t i = 0; (row = pk_flat_profile_get_row(flat, i)); i++)
        if (strcmp(row->key->label, label) == 0)
            break;
    assert_non_null(row);
    return row;
}

static bool has_diagnostic(const pk_summary *summary, pk_severity severity, const char *text)
{
    const pk_diagnostic *diagnostic;
    for (size_t i = 0; (diagnostic = pk_summary_get_diagnostic(summary, i)); i++)
        if (diagnostic->severity == severity && strstr(diagnostic->message, text))
            return true;
    return false;
}

static void test_flat_profile(void **)
{
    pk_profile *profile = open_profile(GMON_RUN, (pk_open_options){});
    pk_flat_profile *flat;
    assert_success(pk_flat_profile_create(profile, nullptr, 0, &flat));
    const pk_summary *summary = pk_flat_profile_get_summary(flat);
    assert_string_equal(summary->unit, "nanoseconds");
    assert_string_equal(summary->subject, "demo");
    assert_true(summary->sample_count == 188 && summary->grand_total == 188 * GMON_PERIOD_NS);
    const pk_flat_row *render = pk_flat_profile_get_row(flat, 0);
    assert_string_equal(render->key->function, "render");
    assert_true(render->self == 76 * GMON_PERIOD_NS && render->calls == 1000);
    assert_true(render->self_per_call == 76 * GMON_PERIOD_NS / 1000);
    assert_int_equal(find_row(flat, "walk")->recursive_calls, 3000);
    assert_false(pk_is_same_function(find_row(flat, "helper (codec.c)")->key,
                                     find_row(flat, "helper (demo.c)")->key));
    assert_null(pk_flat_profile_get_row(flat, pk_flat_profile_get_row_count(flat)));
    assert_null(pk_summary_get_diagnostic(summary, summary->diagnostic_count));
    pk_flat_profile_destroy(flat);
    pk_profile_destroy(profile);
}

static void test_totals_flags(void **)
{
    const struct {
        const char *const *inputs;
        unsigned flat_totals, tree_totals;
    } cases[] = {
        {PERF_STACKS, PK_TOTALS_EXACT, PK_TOTALS_EXACT},
        {CALLGRIND, PK_TOTALS_MEASURED, PK_TOTALS_ESTIMATED},
        {GMON_RUN, PK_TOTALS_ESTIMATED, PK_TOTALS_ESTIMATED},
        {LIST("perf/flat/perf.data"), 0, PK_TOTALS_LOWER_BOUND},
        {LIST("perf/flat/perf.data", "perf/fp/perf.data"), PK_TOTALS_EXACT | PK_TOTALS_LOWER_BOUND,
         PK_TOTALS_EXACT | PK_TOTALS_LOWER_BOUND},
        {LIST("perf/fp/perf.data", GMON "demo", GMON "gmon.out"),
         PK_TOTALS_EXACT | PK_TOTALS_ESTIMATED, PK_TOTALS_EXACT | PK_TOTALS_ESTIMATED},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        pk_profile *profile = open_profile(cases[i].inputs, (pk_open_options){});
        pk_flat_profile *flat;
        pk_call_graph *graph;
        pk_call_tree *tree;
        assert_success(pk_flat_profile_create(profile, nullptr, 0, &flat));
        assert_success(pk_call_graph_create(profile, nullptr, 0, &graph));
        assert_success(pk_call_tree_create(profile, nullptr, nullptr, &tree));
        assert_int_equal(pk_flat_profile_get_summary(flat)->totals, cases[i].flat_totals);
        assert_int_equal(pk_call_graph_get_summary(graph)->totals, cases[i].flat_totals);
        assert_int_equal(pk_call_tree_get_summary(tree)->totals, cases[i].tree_totals);
        assert_int_equal(!!isnan(pk_call_graph_get_node(graph, 0)->total), !cases[i].flat_totals);
        pk_call_tree_destroy(tree);
        pk_call_graph_destroy(graph);
        pk_flat_profile_destroy(flat);
        pk_profile_destroy(profile);
    }
}

static void test_diagnostics(void **)
{
    pk_profile *profile = open_profile(LIST("perf/flat/perf.data"), (pk_open_options){});
    pk_call_graph *graph;
    assert_success(pk_call_graph_create(profile, nullptr, 0, &graph));
    const pk_summary *summary = pk_call_graph_get_summary(graph);
    assert_true(has_diagnostic(summary, PK_SEVERITY_WARNING, "is unresolved"));
    assert_true(has_diagnostic(summary, PK_SEVERITY_WARNING, "record no callers"));
    pk_call_graph_destroy(graph);
    pk_profile_destroy(profile);
}

static void test_metrics_runs_and_modules(void **)
{
    pk_profile *profile = open_profile(GMON_RUNS, (pk_open_options){});
    pk_metric_list *metrics;
    assert_success(pk_metric_list_create(profile, &metrics));
    static const char *const expected_names[] = {"samples", "cpu", "calls"};
    assert_int_equal(pk_metric_list_get_count(metrics), 3);
    for (size_t i = 0; i < 3; i++) {
        const pk_metric *metric = pk_metric_list_get_metric(metrics, i);
        assert_string_equal(metric->name, expected_names[i]);
        assert_int_equal(metric->is_default, i == 1);
        assert_int_equal(metric->totals, i == 2 ? 0 : PK_TOTALS_ESTIMATED);
        pk_flat_profile *flat;
        assert_success(pk_flat_profile_create(profile, &(pk_query){metric->name}, 0, &flat));
        assert_true(pk_flat_profile_get_summary(flat)->grand_total == metric->grand_total);
        assert_true(find_row(flat, "render")->self ==
                    ((double[]){109, 109 * GMON_PERIOD_NS, 1400})[i]);
        pk_flat_profile_destroy(flat);
    }
    assert_null(pk_metric_list_get_metric(metrics, 3));
    pk_metric_list_destroy(metrics);

    pk_run_list *runs;
    assert_success(pk_run_list_create(profile, nullptr, 0, &runs));
    assert_int_equal(pk_run_list_get_count(runs), 2);
    const pk_run *run = pk_run_list_get_run(runs, 1);
    assert_string_equal(run->path, GMON "gmon.out.2");
    assert_string_equal(run->format, "gmon");
    assert_int_equal(run->period_ns, GMON_PERIOD_NS);
    assert_true(isnan(run->total));
    assert_null(pk_run_list_get_label(runs, 1, run->label_count));
    assert_null(pk_run_list_get_label(runs, 2, 0));
    pk_run_list_destroy(runs);

    pk_module_list *modules;
    assert_success(pk_module_list_create(profile, nullptr, &modules));
    const pk_module *module = pk_module_list_get_module(modules, 0);
    assert_non_null(strstr(module->file, GMON "demo"));
    assert_true(module->has_symbols && module->has_lines && module->has_source);
    assert_null(pk_module_list_get_module(modules, PK_NO_INDEX));
    pk_module_list_destroy(modules);
    pk_profile_destroy(profile);
}

static void test_call_graph_cycle(void **)
{
    pk_profile *profile = open_profile(GMON_RUN, (pk_open_options){});
    pk_flat_profile *flat;
    pk_call_graph *graph;
    assert_success(pk_flat_profile_create(profile, nullptr, PK_WITH_SOURCE_LOCATIONS, &flat));
    assert_success(pk_call_graph_create(profile, nullptr, 0, &graph));
    const size_t is_odd = pk_call_graph_find_node(graph, find_row(flat, "is_odd")->key);
    const size_t is_even = pk_call_graph_find_node(graph, find_row(flat, "is_even")->key);
    const size_t cycle_index = pk_call_graph_get_node(graph, is_odd)->cycle;
    const pk_graph_node *cycle = pk_call_graph_get_node(graph, cycle_index);
    assert_null(cycle->key);
    assert_true(cycle->self == (12 + 8) * GMON_PERIOD_NS);
    assert_true(cycle->calls == 1000 && cycle->recursive_calls == 9000);
    assert_int_equal(cycle->member_count, 2);
    assert_int_equal(pk_call_graph_get_member(graph, cycle_index, 0), is_odd);
    assert_int_equal(pk_call_graph_get_member(graph, cycle_index, 1), is_even);
    assert_int_equal(pk_call_graph_get_member(graph, cycle_index, 2), PK_NO_INDEX);

    const pk_graph_edge *entry = pk_call_graph_get_caller(graph, is_even, 0);
    assert_string_equal(pk_call_graph_get_node(graph, entry->caller)->key->function, "parse");
    assert_true(entry->calls == 1000 && entry->total == cycle->total);
    assert_true(isnan(pk_call_graph_get_caller(graph, is_even, 1)->total));
    assert_null(pk_call_graph_get_caller(graph, is_even, 2));
    assert_null(pk_call_graph_get_callee(graph, PK_NO_INDEX, 0));
    pk_call_graph_destroy(graph);
    pk_flat_profile_destroy(flat);
    pk_profile_destroy(profile);
}

static const pk_tree_node *find_path(const pk_call_tree *tree, const char *const *functions)
{
    size_t node = PK_TREE_ROOT;
    for (; *functions; functions++) {
        size_t child;
        for (size_t i = 0; (child = pk_call_tree_get_child(tree, node, i)) != PK_NO_INDEX; i++)
            if (strcmp(pk_call_tree_get_node(tree, child)->key->function, *functions) == 0)
                break;
        assert_int_not_equal(child, PK_NO_INDEX);
        node = child;
    }
    return pk_call_tree_get_node(tree, node);
}

static void test_call_trees(void **)
{
    pk_profile *profile =
        open_profile(LIST("gator/perf950-stacks/capture.apc", DEMO_BINARIES), (pk_open_options){});
    const pk_query query = {.metric = "samples"};
    pk_call_tree *tree;
    assert_success(pk_call_tree_create(profile, &query, nullptr, &tree));
    const pk_tree_node *root = pk_call_tree_get_node(tree, PK_TREE_ROOT);
    assert_true(!root->key && root->parent == PK_NO_INDEX);
    const char *outermost =
        pk_call_tree_get_node(tree, pk_call_tree_get_child(tree, PK_TREE_ROOT, 0))->key->function;
    assert_true(find_path(tree, LIST(outermost, "main", "run_frames", "parse"))->self == 281);
    assert_true(find_path(tree, LIST(outermost, "main", "run_frames", "codec_decode"))->total ==
                154);
    assert_int_equal(pk_call_tree_get_child(tree, PK_TREE_ROOT, root->child_count), PK_NO_INDEX);
    assert_null(pk_call_tree_get_node(tree, pk_call_tree_get_node_count(tree)));

    pk_call_tree *inverted;
    assert_success(pk_call_tree_create(profile, &query, &(pk_tree_options){true}, &inverted));
    assert_true(find_path(inverted, LIST("is_even", "parse"))->total == 18);
    assert_true(find_path(inverted, LIST("is_even", "is_odd", "is_even", "parse"))->total == 14);
    assert_true(find_path(inverted, LIST("parse", "run_frames", "main"))->self == 0);
    assert_true(find_path(inverted, LIST("parse", "run_frames", "main", outermost))->self == 281);
    pk_call_tree_destroy(inverted);
    pk_call_tree_destroy(tree);
    pk_profile_destroy(profile);
}

static void test_line_costs_of_one_function(void **)
{
    pk_profile *profile = open_profile(GMON_RUN, (pk_open_options){});
    pk_flat_profile *flat;
    assert_success(pk_flat_profile_create(profile, nullptr, 0, &flat));
    pk_line_costs *costs;
    assert_success(pk_line_costs_create(profile, nullptr, find_row(flat, "helper (codec.c)")->key,
                                        PK_WITH_INSTRUCTIONS, &costs));
    assert_int_equal(pk_line_costs_get_function_count(costs), 1);
    const pk_annotated_function *function = pk_line_costs_get_function(costs, 0);
    double line_sum = 0, instruction_sum = 0;
    for (size_t i = 0; i < function->line_count; i++)
        line_sum += pk_line_costs_get_line(costs, 0, i)->self;
    for (size_t i = 0; i < function->instruction_count; i++)
        instruction_sum += pk_line_costs_get_instruction(costs, 0, i)->self;
    assert_true(line_sum == 5 * GMON_PERIOD_NS && fabs(instruction_sum - line_sum) < 1);
    assert_int_equal(pk_line_costs_get_instruction(costs, 0, 0)->address, 0x15b0);

    const pk_source_file *file = pk_line_costs_get_line(costs, 0, 0)->file;
    assert_string_equal(file->recorded_path, "/opt/demo/src/codec.c");
    assert_non_null(strstr(file->path, "data/samples/src/codec.c"));
    assert_non_null(strstr(pk_source_file_get_line(file, function->row.key->line), "helper("));
    assert_null(pk_source_file_get_line(file, 0));
    assert_null(pk_source_file_get_line(file, (int)file->line_count + 1));
    assert_null(pk_line_costs_get_line(costs, 0, function->line_count));
    assert_null(pk_line_costs_get_instruction(costs, 1, 0));
    pk_line_costs_destroy(costs);
    pk_flat_profile_destroy(flat);
    pk_profile_destroy(profile);
}

static void test_comparison(void **)
{
    const pk_open_options options = {.keep = PK_KEEP_CALLS};
    pk_profile *base = open_profile(LIST(GMON "demo", GMON "gmon.out.2"), options);
    pk_profile *changed = open_profile(GMON_RUN, options);
    pk_comparison *comparison;
    assert_success(pk_comparison_create(base, changed, &(pk_query){"calls", .function = "^render$"},
                                        &(pk_gate){10}, &comparison));
    assert_int_equal(pk_comparison_get_change_count(comparison), 1);
    const pk_change *change = pk_comparison_get_change(comparison, 0);
    assert_true(change->base == 400 && change->changed == 1000);
    assert_int_equal(change->verdict, PK_VERDICT_SLOWER);
    assert_true(pk_comparison_get_total(comparison)->changed == 1000);
    const pk_comparison_outcome *outcome = pk_comparison_get_outcome(comparison);
    assert_int_equal(outcome->gate_status, PK_GATE_FAILED);
    assert_true(outcome->base_run_count == 1 && outcome->significant_count == 1);
    assert_true(pk_comparison_get_summary(comparison, PK_SIDE_BASE)->filtered_total == 400);
    assert_true(pk_comparison_get_summary(comparison, PK_SIDE_CHANGED)->filtered_total == 1000);
    assert_null(pk_comparison_get_summary(comparison, (pk_side)2));
    assert_null(pk_comparison_get_change(comparison, 1));
    pk_comparison_destroy(comparison);
    pk_profile_destroy(base);
    pk_profile_destroy(changed);
}

static const char *const *get_side_inputs(pk_side side)
{
    static const char *const inputs[][3] = {{GMON "demo", GMON "gmon.out.2"},
                                            {GMON "demo", GMON "gmon.out"}};
    return inputs[side];
}

static pk_error *reopen_and_count(void *count, pk_side side, pk_profile **out)
{
    ++*(int *)count;
    return pk_profile_open(get_side_inputs(side), &(pk_open_options){.keep = PK_KEEP_CALLS}, out);
}

static pk_error *reopen_missing_file(void *, pk_side, pk_profile **out)
{
    return pk_profile_open(LIST(GMON "missing"), nullptr, out);
}

static void test_comparison_blame(void **)
{
    int reopen_count = 0;
    pk_query query = {.diff = {.reopen = reopen_and_count, .reopen_context = &reopen_count}};
    const pk_open_options options = {.only_query = &query, .keep = PK_KEEP_RUNS};
    pk_profile *base = open_profile(get_side_inputs(PK_SIDE_BASE), options);
    pk_profile *changed = open_profile(get_side_inputs(PK_SIDE_CHANGED), options);
    pk_comparison *comparison;
    assert_success(pk_comparison_create(base, base, &query, nullptr, &comparison));
    assert_true(reopen_count == 0 && pk_comparison_get_blame_count(comparison) == 0);
    pk_comparison_destroy(comparison);

    assert_success(pk_comparison_create(base, changed, &query, nullptr, &comparison));
    assert_int_equal(reopen_count, 2);
    const pk_blame *blame = pk_comparison_get_blame(comparison, 0);
    assert_string_equal(blame->function->function, "render");
    assert_true(blame->is_path_estimated && blame->path_length >= 2 && blame->line_count > 0);
    assert_string_equal(blame->path[blame->path_length - 1], "render");
    const pk_change *line = pk_comparison_get_blame_line(comparison, 0, 0);
    assert_true(line->changed > line->base && line->changed_line > 0);
    assert_string_equal(line->matched_by, "number");
    assert_null(pk_comparison_get_blame_line(comparison, 0, blame->line_count));
    assert_null(pk_comparison_get_blame(comparison, 3));
    pk_comparison_destroy(comparison);

    query.diff.reopen = reopen_missing_file;
    assert_success(pk_comparison_create(base, changed, &query, nullptr, &comparison));
    assert_true(has_diagnostic(pk_comparison_get_summary(comparison, PK_SIDE_CHANGED),
                               PK_SEVERITY_WARNING, "cannot reopen"));
    assert_int_equal(pk_comparison_get_blame(comparison, 0)->line_count, 0);
    pk_comparison_destroy(comparison);

    const pk_diff_options rejected[] = {
        {.cost = PK_COST_TOTAL}, {.by = PK_BY_LINE}, {.by = PK_BY_CPU}, {.cost = (pk_cost)2}};
    for (size_t i = 0; i < sizeof rejected / sizeof *rejected; i++)
        assert_error(pk_comparison_create(base, changed, &(pk_query){.diff = rejected[i]}, nullptr,
                                          &comparison),
                     PK_ERROR_USAGE);
    pk_profile_destroy(base);
    pk_profile_destroy(changed);
}

static void test_invalid_arguments(void **)
{
    pk_profile *profile = open_profile(GMON_RUN, (pk_open_options){.keep = PK_KEEP_RUNS});
    const pk_query invalid_grouping = {.by = (pk_group)(PK_BY_TAG + 1)};
    pk_flat_profile *flat = nullptr;
    pk_call_tree *tree = nullptr;
    pk_comparison *comparison = nullptr;
    pk_error *usage_errors[] = {
        pk_flat_profile_create(nullptr, nullptr, 0, &flat),
        pk_flat_profile_create(profile, nullptr, 0, nullptr),
        pk_flat_profile_create(profile, nullptr, PK_WITH_INSTRUCTIONS, &flat),
        pk_flat_profile_create(profile, &invalid_grouping, 0, &flat),
        pk_flat_profile_create(profile, &(pk_query){.function = "("}, 0, &flat),
        pk_report_flat(profile, &invalid_grouping, nullptr),
        pk_call_tree_create(profile, nullptr, &(pk_tree_options){.minimum_share = NAN}, &tree),
        pk_comparison_create(nullptr, profile, nullptr, nullptr, &comparison),
        pk_comparison_create(profile, profile, nullptr, &(pk_gate){-1}, &comparison),
    };
    for (size_t i = 0; i < sizeof usage_errors / sizeof(pk_error *); i++)
        assert_error(usage_errors[i], PK_ERROR_USAGE);
    assert_error(pk_flat_profile_create(profile, &(pk_query){"cycles"}, 0, &flat),
                 PK_ERROR_MISMATCH);
    assert_true(!flat && !tree && !comparison);

    assert_int_equal(pk_flat_profile_get_row_count(nullptr), 0);
    assert_null(pk_flat_profile_get_row(nullptr, 0));
    assert_null(pk_summary_get_diagnostic(pk_call_tree_get_summary(nullptr), 0));
    assert_int_equal(pk_call_tree_get_child(nullptr, 0, 0), PK_NO_INDEX);
    assert_int_equal(pk_call_graph_find_node(nullptr, nullptr), PK_NO_INDEX);
    pk_flat_profile_destroy(nullptr);
    pk_profile_destroy(profile);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_flat_profile),
        cmocka_unit_test(test_totals_flags),
        cmocka_unit_test(test_diagnostics),
        cmocka_unit_test(test_metrics_runs_and_modules),
        cmocka_unit_test(test_call_graph_cycle),
        cmocka_unit_test(test_call_trees),
        cmocka_unit_test(test_line_costs_of_one_function),
        cmocka_unit_test(test_comparison),
        cmocka_unit_test(test_comparison_blame),
        cmocka_unit_test(test_invalid_arguments),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
