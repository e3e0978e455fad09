/* pk_report_history() through the public headers. */
#include <profkit/profkit.h>

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void assert_error_kind(pk_error *error, pk_error_kind kind, const char *expected_text)
{
    assert_non_null(error);
    assert_int_equal(pk_error_get_kind(error), kind);
    assert_non_null(strstr(pk_error_message(error), expected_text));
    pk_error_destroy(error);
}

static void test_invalid_options_are_usage_errors(void **)
{
    const char *const inputs[] = {"perf/threads/perf.data", nullptr};
    assert_error_kind(pk_report_history(inputs, nullptr, nullptr, nullptr, nullptr), PK_ERROR_USAGE,
                      "group_by");
    const pk_history_options negative_gate = {"commit", .gate = &(pk_gate){-1}};
    assert_error_kind(pk_report_history(inputs, nullptr, nullptr, &negative_gate, nullptr),
                      PK_ERROR_USAGE, "percent");
}

static void test_unlabelled_capture_is_a_mismatch(void **)
{
    const char *const inputs[] = {"perf/threads/perf.data", nullptr};
    assert_error_kind(
        pk_report_history(inputs, nullptr, nullptr, &(pk_history_options){"commit"}, nullptr),
        PK_ERROR_MISMATCH, "no run has the label 'commit'");
}

int main()
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_invalid_options_are_usage_errors),
                                       cmocka_unit_test(test_unlabelled_capture_is_a_mismatch)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
