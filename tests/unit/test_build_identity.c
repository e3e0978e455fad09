/* Build identities of binaries that have no build id. */
#include "binary_loader.h"
#include "build_identity.h"
#include "testing.h"

static struct binary *open_without_build_id(void)
{
    struct binary *binary = nullptr;
    assert_null(binary_open("gmon/x86_64-pie/demo", &binary));
    binary->build_id = "";
    binary_load_symbols(binary);
    return binary;
}

static void test_prefix_matches_only_at_a_component_boundary(void **)
{
    assert_true(build_identities_match("code-11", "code-11-22-33"));
    assert_true(build_identities_match("code-11-22-33", "code-11-22"));
    assert_true(build_identities_match("abcd", "abcd"));
    assert_false(build_identities_match("code-11-22", "code-11-23"));
    assert_false(build_identities_match("code-1", "code-11"));
    assert_false(build_identities_match("abcd", "abcdef"));
    assert_false(build_identities_match("", "code-11"));
}

static void test_stripped_copy_matches_and_renamed_symbol_does_not(void **)
{
    CLEANUP(binary_cleanup) struct binary *original = open_without_build_id();
    CLEANUP(binary_cleanup) struct binary *copy = open_without_build_id();
    const char *identity = binary_identity(original);
    assert_int_equal(strlen(identity), strlen("code") + 3 * strlen("-0123456789abcdef"));
    assert_string_equal(identity, binary_identity(copy));
    assert_false(binaries_have_conflicting_names(original, copy));

    copy->has_lines = false;
    assert_string_not_equal(identity, binary_identity(copy));
    assert_true(build_identities_match(identity, binary_identity(copy)));

    copy->symbols.at[binary_symbol_named(copy, "render") - copy->symbols.at].name = "draw";
    assert_false(build_identities_match(identity, binary_identity(copy)));
    assert_true(binaries_have_conflicting_names(original, copy));

    copy->has_symbol_table = false;
    assert_true(build_identities_match(identity, binary_identity(copy)));
    assert_false(binaries_have_conflicting_names(original, copy));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_prefix_matches_only_at_a_component_boundary),
        cmocka_unit_test(test_stripped_copy_matches_and_renamed_symbol_does_not),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
