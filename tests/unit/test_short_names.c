/* The short forms of names in each language, and the width and distinctness of shortened sets. */
#include "escape.h"
#include "name_forms.h"
#include "random.h"
#include "testing.h"
#include <profkit/short_names.h>

static const char *join_forms(struct arena *arena, const char *name, enum name_syntax syntax)
{
    const char *joined = "";
    const string_vec forms = name_list_short_forms(arena, name, syntax);
    VEC_EACH (form, forms)
        joined = JOIN(arena, joined, *joined ? " | " : "", *form);
    return joined;
}

static void test_forms_omit_the_least_important_part_first(void **)
{
    static const char *const cases[][2] = {
        {"void a::b::list<pair<int, long> >::add<int>(int const&) const [clone .isra.0]",
         "a::b::list<pair<int, long> >::add<int>(int const&) const [clone .isra.0] | "
         "a::b::list<pair<int, long> >::add<int>(…) [clone .isra.0] | "
         "a::b::list<pair<…> >::add<int>(…) [clone .isra.0] | "
         "a::b::list<…>::add<…>(…) [clone .isra.0] | a::b::list::add [clone .isra.0] | "
         "…b::list::add [clone .isra.0] | …list::add [clone .isra.0] | …list::add | …add"},
        {"io::operator<< <char>(stream&)",
         "io::operator<< <char>(…) | io::operator<< <…>(…) | io::operator<< | …operator<<"},
        {"ptr::operator->() const", "ptr::operator->() | ptr::operator-> | …operator->"},
        {"operator new(unsigned long)", "operator new(…) | operator new"},
        {"(anonymous namespace)::parse[abi:cxx11]()",
         "(anonymous namespace)::parse() | parse() | parse"},
        {"ns::run(int)::{lambda(char)#2}::operator()(char) const",
         "ns::run(…)::{lambda(…)#2}::operator()(…) | ns::run::{lambda#2}::operator() | "
         "…run::{lambda#2}::operator()"},
        {"<alloc::vec::Vec<u8> as core::ops::Drop>::drop::h0123456789abcdef",
         "<alloc::vec::Vec<u8> as core::ops::Drop>::drop | "
         "<alloc::vec::Vec<…> as core::ops::Drop>::drop | <Vec<…> as Drop>::drop | "
         "<Vec as Drop>::drop | …drop"},
        {"core::sort::<u32>::{closure#0}",
         "core::sort::<…>::{closure#0} | core::sort::{closure#0} | …sort::{closure#0}"},
        {"net/http.(*conn).serve.func1",
         "…http.(*conn).serve.func1 | …(*conn).serve.func1 | …serve.func1"},
        {"slices.Sort[go.shape.int]", "slices.Sort[…] | slices.Sort | …Sort"},
        {"int java.util.HashMap.hash(java.lang.Object)",
         "java.util.HashMap.hash(java.lang.Object) | java.util.HashMap.hash(…) | "
         "java.util.HashMap.hash | …util.HashMap.hash | …HashMap.hash | …hash"},
        {"solver::relax._omp_fn.0", "…relax._omp_fn.0"},
        {"JS:*fib /srv/app.js:12:3", "JS:*fib app.js:12:3 | JS:*fib"},
        {"0x4010 mix.constprop.0 (demo.c:44)", "0x4010 mix (demo.c:44) | 0x4010 mix | mix"},
        {"[libstdc++.so.6]", ""},
    };
    SCRATCH(arena);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_string_equal(join_forms(&arena, cases[i][0], NAME_SYNTAX_FUNCTION), cases[i][1]);
    assert_string_equal(join_forms(&arena, "runs/new/gmon.out", NAME_SYNTAX_PATH),
                        "…new/gmon.out | …gmon.out");
    assert_string_equal(name_shorten(&arena, "ns::calculate", NAME_SYNTAX_FUNCTION, 6), "calcu…");
    assert_string_equal(name_shorten(&arena, "計算する", NAME_SYNTAX_FUNCTION, 6), "計算…");
}

static void test_colliding_names_show_where_they_differ(void **)
{
    const char *const names[] = {"std::vector<Apple, allocator<Apple> >::push_back(Apple const&)",
                                 "std::vector<Pear, allocator<Pear> >::push_back(Pear const&)",
                                 "serializer::dump(value const&, bool)",
                                 "serializer::dump(value const&, bool) [clone .cold]", "a\33b"};
    const char *const expected[] = {"…push_back ‹Apple›", "…push_back ‹Pear›",
                                    "serializer::dump(…)", "serializer::dump", "a\\x1bb"};
    pk_short_names *result;
    assert_null(pk_short_names_create(names, ARRAY_SIZE(names), 22, &result));
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        assert_string_equal(pk_short_names_get(result, i), expected[i]);
    assert_null(pk_short_names_get(result, ARRAY_SIZE(names)));
    pk_short_names_destroy(result);

    SCOPED_ERROR(error) = pk_short_names_create((const char *[]){"a", nullptr}, 2, 9, &result);
    assert_string_equal(pk_error_message(error), "pk_short_names_create: names[1] is NULL");
}

static const char *create_random_name(struct arena *arena, uint64_t *seed)
{
    static const char *const tokens[] = {
        "std", "::", "::", "vector", "<",      ">",    "(",        ")",       "int",   ", ", " ",
        ".",   "/",  "[",  "]",      "{",      "}",    "operator", "…",       "計算",  "#1", "\xff",
        "\n",  "*",  ":1", " const", ".cold ", "0x1 ", " [clone ", "<Apple>", "(long)"};
    const char *name = random_below(seed, 2) ? "outer::inner::function" : "";
    for (uint32_t count = random_below(seed, 1U << random_below(seed, 6)); count--;)
        name = JOIN(arena, name, tokens[random_below(seed, ARRAY_SIZE(tokens))]);
    return name;
}

static void test_random_names_stay_distinct_and_within_the_width(void **)
{
    enum { NAME_COUNT = 90, SERIAL_NUMBER_WIDTH = 4 };
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        SCRATCH(arena);
        const size_t width = round % 60;
        const char *names[NAME_COUNT];
        for (size_t i = 0; i < NAME_COUNT; i++)
            names[i] = create_random_name(&arena, &seed);
        pk_short_names *result;
        assert_null(pk_short_names_create(names, NAME_COUNT, width, &result));
        for (size_t i = 0; i < NAME_COUNT; i++) {
            const char *short_name = pk_short_names_get(result, i);
            assert_true(terminal_width(bytes_of(short_name)) <= width);
            if (is_plain_text(bytes_of(names[i])) && strlen(names[i]) <= width)
                assert_string_equal(short_name, names[i]);
            for (size_t k = 0; k < i && width >= SERIAL_NUMBER_WIDTH; k++)
                assert_int_equal(strcmp(short_name, pk_short_names_get(result, k)) == 0,
                                 strcmp(names[i], names[k]) == 0);
        }
        pk_short_names_destroy(result);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_forms_omit_the_least_important_part_first),
        cmocka_unit_test(test_colliding_names_show_where_they_differ),
        cmocka_unit_test(test_random_names_stay_distinct_and_within_the_width),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
