/* Each result object has the values of the corresponding report's TSV. */
#include "support/tsv_reader.h"

struct fixture {
    const char *const *inputs;
    pk_profile *profile;
};

static void assert_key(const struct tsv_reader *tsv, const pk_row_key *key)
{
    tsv_assert_text(tsv, "function", key->function);
    tsv_assert_text(tsv, "module", key->module);
}

static void check_flat_profile(pk_profile *profile, const pk_query *query)
{
    struct tsv_reader tsv = {};
    assert_success(pk_report_flat(profile, query, tsv_begin(&tsv)));
    pk_flat_profile *flat;
    assert_success(pk_flat_profile_create(profile, query, PK_WITH_SOURCE_LOCATIONS, &flat));
    for (size_t i = 0; i < pk_flat_profile_get_row_count(flat); i++) {
        const pk_flat_row *row = pk_flat_profile_get_row(flat, i);
        tsv_read_row(&tsv);
        assert_key(&tsv, row->key);
        tsv_assert_text(&tsv, "file", row->key->file);
        tsv_assert_count(&tsv, "line", row->key->line);
        tsv_assert_number(&tsv, "self", row->self);
        tsv_assert_number(&tsv, "total", row->total);
        tsv_assert_number(&tsv, "samples", row->sample_count);
        tsv_assert_count(&tsv, "calls", row->calls);
        tsv_assert_count(&tsv, "recursive_calls", row->recursive_calls);
        tsv_assert_text(&tsv, "unit", pk_flat_profile_get_summary(flat)->unit);
        if (query->by == PK_BY_ADDRESS)
            tsv_assert_number(&tsv, "address", (double)row->key->address);
        if (query->by == PK_BY_THREAD) {
            tsv_assert_text(&tsv, "thread", row->key->name);
            tsv_assert_count(&tsv, "tid", row->key->number);
        }
        if (query->spread) {
            tsv_assert_number(&tsv, "min", row->minimum);
            tsv_assert_number(&tsv, "median", row->median);
            tsv_assert_number(&tsv, "max", row->maximum);
        }
    }
    tsv_assert_end(&tsv);
    pk_flat_profile_destroy(flat);
}

static void check_call_graph(pk_profile *profile, const pk_query *query)
{
    struct tsv_reader tsv = {};
    assert_success(pk_report_graph(profile, query, tsv_begin(&tsv)));
    pk_call_graph *graph;
    assert_success(pk_call_graph_create(profile, query, PK_WITH_SOURCE_LOCATIONS, &graph));
    for (size_t node = 0; node < pk_call_graph_get_node_count(graph); node++) {
        const pk_graph_node *caller = pk_call_graph_get_node(graph, node);
        for (size_t i = 0; i < caller->callee_count; i++) {
            const pk_graph_edge *edge = pk_call_graph_get_callee(graph, node, i);
            const pk_graph_node *callee = pk_call_graph_get_node(graph, edge->callee);
            assert_int_equal(edge->caller, node);
            size_t match_count = 0;
            for (size_t k = 0; k < callee->caller_count; k++)
                match_count += pk_call_graph_get_caller(graph, edge->callee, k) == edge;
            assert_int_equal(match_count, 1);
            if (!caller->is_selected && !callee->is_selected)
                continue;
            tsv_read_row(&tsv);
            tsv_assert_text(&tsv, "caller", caller->key->function);
            tsv_assert_text(&tsv, "callee", callee->key->function);
            tsv_assert_text(&tsv, "callee_file", callee->key->file);
            tsv_assert_count(&tsv, "calls", edge->calls);
            tsv_assert_number(&tsv, "self", edge->self);
            tsv_assert_number(&tsv, "total", edge->total);
        }
    }
    tsv_assert_end(&tsv);
    pk_call_graph_destroy(graph);
}

static void check_line_costs(pk_profile *profile, const pk_query *query, unsigned flags)
{
    struct tsv_reader tsv = {};
    assert_success(
        (flags ? pk_report_assembly : pk_report_source)(profile, query, tsv_begin(&tsv)));
    pk_line_costs *costs;
    assert_success(pk_line_costs_create(profile, query, nullptr, flags, &costs));
    for (size_t index = 0; index < pk_line_costs_get_function_count(costs); index++) {
        const pk_annotated_function *function = pk_line_costs_get_function(costs, index);
        for (size_t i = 0; i < function->instruction_count; i++) {
            const pk_instruction *instruction = pk_line_costs_get_instruction(costs, index, i);
            tsv_read_row(&tsv);
            assert_key(&tsv, function->row.key);
            tsv_assert_number(&tsv, "address", (double)instruction->address);
            assert_memory_equal(tsv_get_cell(&tsv, "instruction"), instruction->text,
                                strlen(instruction->text));
            tsv_assert_count(&tsv, "line", instruction->line);
            tsv_assert_number(&tsv, "self", instruction->self);
            tsv_assert_number(&tsv, "total", instruction->total);
        }
        for (size_t i = 0; !function->instruction_count && i < function->line_count; i++) {
            const pk_line_cost *line = pk_line_costs_get_line(costs, index, i);
            tsv_read_row(&tsv);
            assert_key(&tsv, function->row.key);
            tsv_assert_text(&tsv, "file", line->file ? line->file->recorded_path : "");
            tsv_assert_count(&tsv, "line", line->line);
            tsv_assert_text(&tsv, "source", line->source);
            tsv_assert_number(&tsv, "self", line->self);
            tsv_assert_number(&tsv, "total", line->total);
            tsv_assert_count(&tsv, "calls", flags ? -1 : line->calls);
            tsv_assert_count(&tsv, "calls_out", flags ? -1 : line->calls_out);
        }
    }
    tsv_assert_end(&tsv);
    pk_line_costs_destroy(costs);
}

static void check_run_list(pk_profile *profile, const pk_query *query)
{
    struct tsv_reader tsv = {};
    assert_success(pk_report_runs(profile, query, tsv_begin(&tsv)));
    pk_run_list *list;
    assert_success(pk_run_list_create(profile, query, PK_WITH_RUN_COSTS, &list));
    for (size_t i = 0; i < pk_run_list_get_count(list); i++) {
        const pk_run *run = pk_run_list_get_run(list, i);
        tsv_read_row(&tsv);
        tsv_assert_text(&tsv, "run", run->path);
        tsv_assert_number(&tsv, "total", run->total);
        tsv_assert_text(&tsv, "outlier", run->outlier);
        tsv_assert_text(&tsv, "top_function", run->top_function->function);
        tsv_assert_number(&tsv, "top_self", run->top_self);
    }
    tsv_assert_end(&tsv);
    pk_run_list_destroy(list);
}

static void check_module_list(const struct fixture *fixture, const pk_query *query)
{
    struct tsv_reader tsv = {};
    const pk_open_options options = {.sources = LIST("../../data/samples/src")};
    assert_success(pk_report_info(fixture->inputs, &options, query, tsv_begin(&tsv)));
    pk_module_list *list;
    assert_success(pk_module_list_create(fixture->profile, query, &list));
    for (size_t i = 0; i < pk_module_list_get_count(list); i++) {
        const pk_module *module = pk_module_list_get_module(list, i);
        tsv_read_row(&tsv);
        tsv_assert_text(&tsv, "module", module->name);
        tsv_assert_text(&tsv, "path", module->path);
        tsv_assert_text(&tsv, "build_id", module->build_id);
        tsv_assert_text(&tsv, "file", module->file);
        tsv_assert_text(&tsv, "machine", module->machine);
        tsv_assert_number(&tsv, "self", module->self);
        tsv_assert_number(&tsv, "unresolved", module->unresolved);
        assert_int_equal(strcmp(tsv_get_cell(&tsv, "symbols"), "yes") == 0, module->has_symbols);
        tsv_assert_text(&tsv, "lines", module->has_lines ? "yes" : "no");
        tsv_assert_text(&tsv, "source", module->has_source ? "yes" : "no");
        tsv_assert_text(&tsv, "advice", module->advice);
    }
    tsv_assert_end(&tsv);
    pk_module_list_destroy(list);
}

/* Each function's self cost is the sum over its nodes, and in the inverted tree its first node. */
static void check_call_tree(pk_profile *profile, const pk_query *query, pk_tree_options options)
{
    pk_flat_profile *flat;
    pk_call_tree *tree;
    assert_success(pk_flat_profile_create(profile, query, PK_WITH_SOURCE_LOCATIONS, &flat));
    assert_success(pk_call_tree_create(profile, query, &options, &tree));
    const pk_summary *summary = pk_call_tree_get_summary(tree);
    assert_true(pk_call_tree_get_node(tree, PK_TREE_ROOT)->total == summary->filtered_total);
    assert_in_range(pk_call_tree_get_node_count(tree), 3, 10000);
    double omitted = 0;
    const pk_tree_node *node;
    for (size_t id = 0; (node = pk_call_tree_get_node(tree, id)); id++) {
        double sum = node->self + node->omitted, previous_total = INFINITY;
        for (size_t i = 0; i < node->child_count; i++) {
            const pk_tree_node *child =
                pk_call_tree_get_node(tree, pk_call_tree_get_child(tree, id, i));
            assert_int_equal(child->parent, id);
            assert_true(child->total <= previous_total);
            assert_true(child->total >= options.minimum_share * summary->grand_total);
            sum += previous_total = child->total;
        }
        assert_true(sum == node->total);
        omitted += node->omitted;
    }
    assert_int_equal(omitted > 0, options.minimum_share > 0);
    const pk_flat_row *row;
    for (size_t i = 0; omitted == 0 && (row = pk_flat_profile_get_row(flat, i)); i++) {
        double self = 0;
        for (size_t id = 0; (node = pk_call_tree_get_node(tree, id)); id++)
            if (pk_is_same_function(node->key, row->key))
                self += !options.inverted              ? node->self
                        : node->parent == PK_TREE_ROOT ? node->total
                                                       : 0;
        assert_true(self == row->self);
    }
    pk_call_tree_destroy(tree);
    pk_flat_profile_destroy(flat);
}

static void test_results_match_reports(void **state)
{
    const struct fixture fixture = {*state,
                                    open_profile(*state, (pk_open_options){.keep = PK_KEEP_RUNS})};
    pk_profile *profile = fixture.profile;
    for (pk_group by = PK_BY_FUNCTION; by <= PK_BY_ADDRESS; by++)
        check_flat_profile(profile, &(pk_query){.by = by});
    check_flat_profile(profile, &(pk_query){.inlines = true, .spread = true, .top = 5});
    static const pk_query queries[] = {{}, {.function = "render|parse"}, {.module = "demo"}};
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        check_flat_profile(profile, &queries[i]);
        check_call_graph(profile, &queries[i]);
        check_line_costs(profile, &queries[i], 0);
        check_line_costs(profile, &queries[i], PK_WITH_INSTRUCTIONS);
        check_run_list(profile, &queries[i]);
        check_module_list(&fixture, &queries[i]);
    }
    check_call_graph(profile, &(pk_query){.top = 3});
    for (int inverted = 0; inverted < 2; inverted++) {
        check_call_tree(profile, &(pk_query){}, (pk_tree_options){inverted});
        check_call_tree(profile, &(pk_query){.module = "demo"}, (pk_tree_options){inverted});
        check_call_tree(profile, &(pk_query){}, (pk_tree_options){inverted, 0.05});
    }
    pk_profile_destroy(profile);
}

static void test_comparison_matches_diff(void **)
{
    static const char *const verdicts[] = {"same", "slower", "faster", "new", "gone"};
    static const char *const statuses[] = {"passed", "inconclusive", "failed"};
    const pk_open_options options = {.keep = PK_KEEP_RUNS};
    pk_profile *profiles[] = {open_profile(LIST(GMON "demo", GMON "gmon.out.2"), options),
                              open_profile(GMON_RUN, options)};
    for (size_t base = 0; base < 2; base++) {
        const pk_query query = {.top = 6 * base};
        struct tsv_reader tsv = {};
        pk_gate gate = {2};
        assert_success(
            pk_report_diff(profiles[base], profiles[!base], &query, tsv_begin(&tsv), &gate));
        pk_comparison *comparison;
        assert_success(
            pk_comparison_create(profiles[base], profiles[!base], &query, &gate, &comparison));
        const pk_gate_status status = pk_comparison_get_outcome(comparison)->gate_status;
        assert_int_equal(status == PK_GATE_FAILED, gate.failed);
        for (size_t i = 0; i < pk_comparison_get_change_count(comparison); i++) {
            const pk_change *change = pk_comparison_get_change(comparison, i);
            tsv_read_row(&tsv);
            tsv_assert_text(&tsv, "function", change->function);
            tsv_assert_text(&tsv, "module", change->module);
            tsv_assert_text(&tsv, "file", change->file);
            tsv_assert_number(&tsv, "base", change->base);
            tsv_assert_number(&tsv, "new", change->changed);
            tsv_assert_number(&tsv, "low", change->low);
            tsv_assert_number(&tsv, "high", change->high);
            tsv_assert_text(&tsv, "verdict", verdicts[change->verdict]);
            tsv_assert_text(&tsv, "gate", statuses[change->gate_status]);
            tsv_assert_text(&tsv, "overall_gate", statuses[status]);
        }
        tsv_assert_end(&tsv);
        pk_comparison_destroy(comparison);
    }
    pk_profile_destroy(profiles[0]);
    pk_profile_destroy(profiles[1]);
}

#define CAPTURE_TEST(name, inputs) \
    {name, test_results_match_reports, .initial_state = (void *)(inputs)}

int main()
{
    const struct CMUnitTest tests[] = {
        CAPTURE_TEST("gmon", GMON_RUNS),
        CAPTURE_TEST("perf", PERF_STACKS),
        CAPTURE_TEST("callgrind", CALLGRIND),
        CAPTURE_TEST("oprofile", LIST("oprofile/callgraph/oprofile_data", DEMO_BINARIES)),
        CAPTURE_TEST("gator", LIST("gator/perf950-stacks/capture.apc", DEMO_BINARIES)),
        CAPTURE_TEST("mixed",
                     LIST("perf/fp/perf.data", DEMO_BINARIES, GMON "demo", GMON "gmon.out")),
        cmocka_unit_test(test_comparison_matches_diff),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
