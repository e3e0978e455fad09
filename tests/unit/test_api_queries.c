/* Lists of metrics, tags and estimated filters in result objects. */
#include "support/api_testing.h"

static void test_metric_list_in_flat_profile(void **)
{
    pk_profile *profile = open_profile(GMON_RUN, (pk_open_options){});
    pk_flat_profile *flat;
    assert_success(
        pk_flat_profile_create(profile, &(pk_query){.metric = "samples/calls,samples"}, 0, &flat));
    const pk_summary *summary = pk_flat_profile_get_summary(flat);
    assert_int_equal(summary->column_count, 2);
    assert_null(pk_summary_get_column(summary, 2));
    assert_string_equal(summary->metric, "samples/calls");
    assert_true(pk_summary_get_column(summary, 0)->is_ratio && !summary->totals);
    const pk_metric_column *samples = pk_summary_get_column(summary, 1);
    assert_true(!samples->is_ratio && samples->grand_total == 188);
    assert_int_equal(samples->totals, PK_TOTALS_ESTIMATED);
    const pk_flat_row *row = pk_flat_profile_get_row(flat, 0);
    assert_string_equal(row->key->function, "render");
    assert_true(row->self == 76.0 / 1000 && row->self_by_column[0] == row->self);
    assert_true(isnan(row->total) && row->self_by_column[1] == 76 &&
                row->total_by_column[1] == 119);
    pk_flat_profile_destroy(flat);
    pk_profile_destroy(profile);
}

static void test_metric_list_in_line_costs(void **)
{
    pk_profile *profile = open_profile(GMON_RUN, (pk_open_options){});
    pk_line_costs *costs;
    assert_success(pk_line_costs_create(profile, &(pk_query){.metric = "samples,calls", .top = 1},
                                        nullptr, PK_WITH_INSTRUCTIONS, &costs));
    const double expected[] = {76, 1000};
    for (size_t column = 0; column < 2; column++) {
        double line_sum = 0, instruction_sum = 0;
        const pk_annotated_function *function = pk_line_costs_get_function(costs, 0);
        for (size_t i = 0; i < function->line_count; i++)
            line_sum += pk_line_costs_get_line(costs, 0, i)->self_by_column[column];
        for (size_t i = 0; i < function->instruction_count; i++)
            instruction_sum += pk_line_costs_get_instruction(costs, 0, i)->self_by_column[column];
        assert_true(line_sum == expected[column] && fabs(instruction_sum - line_sum) < 1e-6);
    }
    pk_line_costs_destroy(costs);
    pk_profile_destroy(profile);
}

static void test_estimated_relative_filter(void **)
{
    pk_profile *profile = open_profile(GMON_RUN, (pk_open_options){});
    pk_call_tree *tree;
    const pk_query query = {
        .metric = "samples", .focus = "render", .hide = "helper", .relative = true};
    assert_success(pk_call_tree_create(profile, &query, nullptr, &tree));
    const pk_summary *summary = pk_call_tree_get_summary(tree);
    assert_true(summary->has_estimated_filters && summary->grand_total == 188);
    assert_true(summary->filtered_total == 119 && summary->percent_base == 119);
    assert_true(pk_call_tree_get_node(tree, PK_TREE_ROOT)->total == 119);
    pk_call_tree_destroy(tree);
    pk_profile_destroy(profile);
}

static void test_tags_need_a_key_and_a_load_plan(void **)
{
    pk_profile *profile = open_profile(GMON_RUN, (pk_open_options){.only_query = &(pk_query){}});
    const struct {
        pk_query query;
        const char *message;
    } cases[] = {{{.by = PK_BY_TAG}, "'tag_key' is empty"},
                 {{.tag = "k=v"}, "the samples' tags"},
                 {{.cpu = "0"}, "did not retain"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        pk_flat_profile *flat;
        pk_error *error = pk_flat_profile_create(profile, &cases[i].query, 0, &flat);
        assert_non_null(error);
        assert_non_null(strstr(pk_error_message(error), cases[i].message));
        pk_error_destroy(error);
    }
    pk_profile_destroy(profile);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_metric_list_in_flat_profile),
        cmocka_unit_test(test_metric_list_in_line_costs),
        cmocka_unit_test(test_estimated_relative_filter),
        cmocka_unit_test(test_tags_need_a_key_and_a_load_plan),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
