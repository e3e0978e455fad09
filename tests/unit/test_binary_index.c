#include "binary_index.h"
#include "build_id.h"
#include "testing.h"

static void test_find_by_canonical_name(void **)
{
    static const struct {
        const char *path, *requested_name;
        uint32_t expected_count;
    } cases[] = {
        {"a/libgame.so", "libgame.so", 1},
        {"a/libgame.so.dbg", "libgame.so", 1},
        {"a/app.debug", "app", 1},
        {"a/snd-hda.ko", "snd_hda.ko", 1},
        {"a/snd_hda.ko.debug", "snd-hda.ko", 1},
        {"a/vmlinux-6.1.0-13", "vmlinux", 1},
        {"a/System.map-6.1.0-13", "System.map", 1},
        {"a/lib-game.so", "lib_game.so", 0},
        {"libgame.so/other", "libgame.so", 0},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        CLEANUP(binary_index_deinit) struct binary_index index = {};
        index_vec file_ids = {};
        binary_index_add_file(&index, cases[i].path);
        binary_index_find_by_name(&index, cases[i].requested_name, &index.arena, &file_ids);
        if (file_ids.count != cases[i].expected_count)
            fail_msg("%s as %s: %" PRIu32 " matches", cases[i].path, cases[i].requested_name,
                     file_ids.count);
    }
}

static void test_interned_path_is_not_on_search_path(void **)
{
    CLEANUP(binary_index_deinit) struct binary_index index = {};
    index_vec file_ids = {};
    uint32_t file_id = binary_index_intern_path(&index, "a/libgame.so");
    binary_index_find_by_name(&index, "libgame.so", &index.arena, &file_ids);
    assert_int_equal(file_ids.count, 0);
    assert_false(binary_index_has_search_path(&index));

    assert_int_equal(binary_index_add_file(&index, "a/libgame.so"), file_id);
    binary_index_find_by_name(&index, "libgame.so", &index.arena, &file_ids);
    assert_int_equal(file_ids.count, 1);
    assert_true(binary_index_has_search_path(&index));
}

static void test_padded_and_truncated_build_ids(void **)
{
    assert_true(build_id_matches("0123456789abcdef000000000000000000000000", "0123456789abcdef"));
    assert_true(build_id_matches("0123456789abcdef0123456789abcdef01234567",
                                 "0123456789abcdef0123456789abcdef0123456789ab"));
    assert_false(build_id_matches("0123456789abcdef", "0123456789abcdef01"));
    assert_false(build_id_matches("00", ""));
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_find_by_canonical_name),
        cmocka_unit_test(test_interned_path_is_not_on_search_path),
        cmocka_unit_test(test_padded_and_truncated_build_ids),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
