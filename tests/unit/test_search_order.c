#include "binary_loader.h"
#include "search_order.h"
#include "testing.h"

struct search_trace {
    struct arena *arena;
    const struct binary_index *index;
    const char *final_provider; /* ends the search; nullptr runs all providers */
    const char *providers;      /* "name; " for each provider that ran */
    const char *candidates;     /* "provider name: path; " for each candidate */
};

static bool record_candidates(void *context, const struct symbol_provider *provider,
                              symbol_candidate_vec candidates)
{
    struct search_trace *trace = context;
    trace->providers = JOIN(trace->arena, trace->providers, provider->name, "; ");
    VEC_EACH (candidate, candidates)
        trace->candidates = JOIN(trace->arena, trace->candidates, provider->name, ": ",
                                 trace->index->files.at[candidate->file_id].path, "; ");
    return trace->final_provider && strcmp(provider->name, trace->final_provider) == 0;
}

static struct search_trace trace_search(const struct symbol_request *request,
                                        const char *final_provider)
{
    struct search_trace trace = {&request->index->arena, request->index, final_provider, "", ""};
    run_symbol_providers(request, record_candidates, &trace);
    return trace;
}

static void test_provider_order_by_request_kind(void **)
{
    static const struct {
        enum request_kind kind;
        const char *expected_providers;
    } cases[] = {
        {REQUEST_NAMED_MODULE,
         "file name; archive entry name; soname; recorded path; "
         "perf build-id cache; running vDSO; build id; explicit files; "
         "saved kallsyms; running kernel; perf's cached kallsyms; debuginfod; "},
        {REQUEST_UNNAMED_MODULE, "explicit files; exhaustive search; "},
        {REQUEST_ARCHIVED_MODULE,
         "archive offset; perf build-id cache; build id; exhaustive search; debuginfod; "},
        {REQUEST_STORED_MODULE, "stored path; file name; perf build-id cache; running vDSO; build "
                                "id; explicit files; debuginfod; "},
        {REQUEST_DEBUG_FILE, "debug link; file name; indexed build id; perf build-id cache; build "
                             "id; explicit files; debuginfod; "},
        {REQUEST_COMMON_FILE, "alternate debug link; file name; build id; debuginfod; "},
        {REQUEST_PACKAGE, "adjacent package; file name; explicit files; "},
    };
    CLEANUP(binary_cleanup) struct binary *binary = nullptr;
    assert_null(binary_open("demo/bin/demo", &binary));
    const struct module module = {.addressing = ADDRESS_FILE_OFFSET};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        CLEANUP(binary_index_deinit) struct binary_index index = {};
        struct symbol_request request = {
            .kind = cases[i].kind, .index = &index, .path = "app", .build_id = ""};
        if (request.kind >= REQUEST_DEBUG_FILE)
            request.stripped_binary = request.best_binary = binary;
        else
            request.module = &module;
        assert_string_equal(trace_search(&request, nullptr).providers, cases[i].expected_providers);
    }
}

static void test_evaluator_ends_search(void **)
{
    CLEANUP(binary_index_deinit) struct binary_index index = {};
    binary_index_add_file(&index, "build/libgame.so");
    binary_index_add_file(&index, "build/app.apk");
    struct symbol_request request = {.kind = REQUEST_NAMED_MODULE,
                                     .index = &index,
                                     .path = "/target/libgame.so",
                                     .build_id = "",
                                     .module = &(struct module){}};
    struct search_trace trace = trace_search(&request, "file name");
    assert_string_equal(trace.providers, "file name; ");
    assert_string_equal(trace.candidates, "file name: build/libgame.so; ");
    assert_false(index.archives.at[0]->open_attempted);
}

static void test_soname_precedes_recorded_path_only_without_build_id(void **)
{
    CLEANUP(binary_index_deinit) struct binary_index index = {};
    binary_index_add_file(&index, "build/libgame.so");
    struct symbol_request request = {.kind = REQUEST_NAMED_MODULE,
                                     .index = &index,
                                     .path = "/target/libgame.so.1.2",
                                     .build_id = "",
                                     .module = &(struct module){}};
    assert_string_equal(trace_search(&request, "recorded path").candidates,
                        "soname: build/libgame.so; recorded path: /target/libgame.so.1.2; ");
    request.build_id = "0123456789abcdef";
    assert_string_equal(trace_search(&request, "recorded path").candidates,
                        "recorded path: /target/libgame.so.1.2; ");
}

static void test_exhaustive_search_is_skipped_after_explicit_rejection(void **)
{
    CLEANUP(binary_index_deinit) struct binary_index index = {};
    binary_index_add_file(&index, "build/app");
    struct symbol_request request = {.kind = REQUEST_UNNAMED_MODULE,
                                     .index = &index,
                                     .path = "",
                                     .build_id = "",
                                     .module = &(struct module){.addressing = ADDRESS_RANGE}};
    assert_string_equal(trace_search(&request, nullptr).candidates,
                        "exhaustive search: build/app; ");
    request.has_rejections = true;
    assert_string_equal(trace_search(&request, nullptr).candidates, "");
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_provider_order_by_request_kind),
        cmocka_unit_test(test_evaluator_ends_search),
        cmocka_unit_test(test_soname_precedes_recorded_path_only_without_build_id),
        cmocka_unit_test(test_exhaustive_search_is_skipped_after_explicit_rejection),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
