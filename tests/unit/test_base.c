#include "testing.h"

#include "escape.h"
#include "number.h"
#include "scan.h"
#include "sort.h"
#include "workers.h"
#include <math.h>

static void test_cursor(void **)
{
    struct cursor in = {.data = {(const uint8_t *)"\x01\x02\x03\x04\x05\x06", 6},
                        .big_endian = true};
    assert_int_equal(cursor_u32(&in, "first"), 0x01020304);
    assert_int_equal(cursor_u32(&in, "count"), 0);
    assert_int_equal(cursor_uint(&in, 1, "later"), 0);
    pk_error *error = cursor_error(&in);
    assert_string_equal(pk_error_message(error), "offset 0x4: count: need 4 bytes, 2 remain");
    pk_error_destroy(error);

    in = (struct cursor){.data = bytes_of("abcd")};
    assert_int_equal(cursor_array(&in, UINT64_MAX / 2 + 2, 2, "wraps to 2").size, 0);
    assert_non_null(in.failed);
}

static void test_varints_round_trip(void **)
{
    uint64_t seed = 1;
    for (int i = 0; i < 1000; i++) {
        uint64_t value = random_bits(&seed) >> random_below(&seed, 64);
        OUT_TO_MEMORY(out);
        out_varint(&out, value);
        struct cursor in = {.data = out_contents(&out)};
        assert_int_equal(cursor_varint(&in, "value"), value);
        assert_int_equal(cursor_left(&in), 0);
    }
}

static void test_scan_refuses_overflow(void **)
{
    uint64_t value = 0;
    struct bytes text = bytes_of(" 18446744073709551615 18446744073709551616");
    assert_true(scan_decimal(&text, &value));
    assert_int_equal(value, UINT64_MAX);
    assert_false(scan_decimal(&text, &value));
}

static void test_fixed_numbers_equal_printf(void **)
{
    uint64_t seed = 2;
    for (int i = 0; i < 200000; i++) {
        int decimals = (int)random_below(&seed, 7);
        /* Half are on or next to a tie. */
        double value =
            i % 2 ? random_below(&seed, 2000000) / 1000.0 : exp(60 * random_fraction(&seed) - 20);
        char wanted[64];
        snprintf(wanted, sizeof wanted, "%.*f", decimals, value);
        assert_string_equal(number_fixed(value, decimals).text, wanted);
    }
    assert_string_equal(number_grouped(-1234567.891, 1).text, "-1,234,567.9");
    assert_string_equal(number_plain(2.50).text, "2.5");
    assert_string_equal(number_significant(1.0 / 128).text, "0.0078125");
}

static void test_sort_is_stable(void **)
{
    uint64_t seed = 3;
    for (int round = 0; round < 60; round++) {
        struct keyed items[700];
        uint32_t count = random_below(&seed, ARRAY_SIZE(items));
        uint64_t mask = random_bits(&seed), ids = 0;
        mask &= random_bits(&seed) << round;
        for (uint32_t i = 0; i < count; i++)
            items[i] = (struct keyed){random_bits(&seed) & mask, i};
        sort_keyed(items, count);
        for (uint32_t i = 1; i < count; i++)
            assert_true(items[i - 1].key < items[i].key ||
                        (items[i - 1].key == items[i].key && items[i - 1].id < items[i].id));
        for (uint32_t i = 0; i < count; i++)
            ids += 2 * items[i].id + 1;
        assert_int_equal(ids, (uint64_t)count * count);
    }
}

static void write_csv(struct out *out, struct bytes text)
{
    escape_field(out, text, ',');
}

static void write_tsv(struct out *out, struct bytes text)
{
    escape_field(out, text, '\t');
}

static void write_code(struct out *out, struct bytes text)
{
    escape_markdown_code(out, text, true);
}

static void test_text_stays_text(void **)
{
    static const struct {
        void (*escape)(struct out *, struct bytes);
        const char *text, *wanted;
    } cases[] = {
        {escape_terminal, "a\33[2Jb\xc2\x9b", "a\\x1b[2Jb\\xc2\\x9b"},
        {escape_terminal, "caf\xc3\xa9 caf\xe9", "caf\xc3\xa9 caf\\xe9"},
        {escape_terminal, "\xc0\xaf\xed\xa0\x80", "\\xc0\\xaf\\xed\\xa0\\x80"},
        {write_csv, "=cmd(\"a\",1)", "\"'=cmd(\"\"a\"\",1)\""},
        {write_tsv, " @x\ty\n", "' @x\\x09y\\x0a"},
        {escape_json, "</script>\"\\\n\xff", "\"\\u003c/script>\\\"\\\\\\u000a\\ufffd\""},
        {escape_html, "<a&'", "&#60;a&#38;&#39;"},
        {escape_markdown, "a*b|<c>", "a\\*b\\|\\<c\\>"},
        {write_code, "a`b|c", "`` a`b\\|c ``"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        OUT_TO_MEMORY(out);
        cases[i].escape(&out, bytes_of(cases[i].text));
        assert_string_equal((const char *)out_contents(&out).start, cases[i].wanted);
    }
    assert_int_equal(terminal_width(bytes_of("a\xed\x95\x9c\1")), 1 + 2 + 4);
}

static pk_error *fail_from_item_7(void *, uint32_t item, unsigned)
{
    return item < 7 ? nullptr : error_create(PK_ERROR_IO, "item %" PRIu32, item);
}

static void test_workers_report_the_first_failure(void **)
{
    for (unsigned jobs = 1; jobs <= 8; jobs++) {
        pk_error *error = workers_run(jobs, 100, fail_from_item_7, nullptr);
        assert_string_equal(pk_error_message(error), "item 7");
        pk_error_destroy(error);
    }
}

static pk_error *allocate_too_much(void *arena)
{
    return NEW(arena, uint64_t, SIZE_MAX / 4) ? nullptr : error_create(PK_ERROR_IO, "returned");
}

static void test_exhausted_memory_is_an_error(void **)
{
    SCRATCH(arena);
    pk_error *error = memory_guard(allocate_too_much, &arena);
    assert_int_equal(pk_error_get_kind(error), PK_ERROR_LIMIT);
    pk_error_destroy(error);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cursor),
        cmocka_unit_test(test_varints_round_trip),
        cmocka_unit_test(test_scan_refuses_overflow),
        cmocka_unit_test(test_fixed_numbers_equal_printf),
        cmocka_unit_test(test_sort_is_stable),
        cmocka_unit_test(test_text_stays_text),
        cmocka_unit_test(test_workers_report_the_first_failure),
        cmocka_unit_test(test_exhausted_memory_is_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
