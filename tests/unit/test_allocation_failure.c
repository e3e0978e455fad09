/* Fails each allocation of a public call in turn, and checks the outcome and what is left behind.
 * Usage: test_allocation_failure [--libraries] [--exhaustive] [PATTERN], in tests/corpus. PATTERN
 * is a glob for scenario names. --libraries fails the allocations inside shared libraries in every
 * scenario.
 * --exhaustive samples nothing with one job. */
#include "testing.h"

#include "file.h"
#include "support/api_operations.h"
#include "support/resource_tracker.h"
#include "walk.h"
#include <fcntl.h>
#include <ftw.h>
#include <profkit/profkit.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

/* Under AddressSanitizer every arena allocation is a malloc(), so only a sample of them fails. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
static constexpr size_t RUN_COUNT_MAX = 40;
#else
static constexpr size_t RUN_COUNT_MAX = 1000;
#endif
/* With threads the order of allocations varies from run to run, so a sample serves as well. The
 * HTML report is sampled too, since each run compresses its data at a high level, and so is a
 * scenario that starts objdump in each run. */
static constexpr size_t SAMPLED_RUN_COUNT_MAX = 40;
enum { FAILURE_COUNT_MAX = 24, TIMEOUT_SECONDS = 300 };

#define LIST(...) ((const char *const[]){__VA_ARGS__, nullptr})
#define GMON "corpus/gmon/x86_64-pie/"
#define DEMO_RUN LIST(GMON "demo", GMON "gmon.out")
#define DEMO_RUNS LIST(GMON "demo", GMON "gmon.out", GMON "gmon.out.2")
#define DEMO_BINARIES "corpus/demo/bin/demo", "corpus/demo/lib/libcodec.so"
#define STACKS LIST("corpus/pprof/cpu-x86_64/demo.prof", DEMO_BINARIES)
#define GATOR LIST("corpus/gator/perf780-annotations/capture.apc", DEMO_BINARIES)
#define STORE "work/store.db"
#define HISTORY_STORE "history.db"
#define OUTPUT "work/output"

static const char old_output[] = "the previous output\n";
static const pk_output output = {.path = OUTPUT, .width = 100, .explain = true};

static uint8_t result_text[1 << 16];
static FILE *result_stream; /* writes to `result_text` */

struct call;

struct scenario {
    const char *name;
    const char *const *inputs;
    pk_error *(*run)(const struct call *call);
    bool needs_profile; /* opened before allocations start to fail, and used again afterwards */
    pk_query query;
    const char *argument, *symbols, *objdump;
    unsigned keep;
    bool keep_going;
    bool includes_libraries;
    bool expects_error;           /* even when no allocation fails */
    profile_operation *operation; /* for run_result() */
};

struct call {
    const struct scenario *scenario;
    const char *const *inputs;
    const pk_query *query;
    pk_open_options options;
    pk_profile *profile;
};

static pk_error *run_open_and_flat(const struct call *call)
{
    pk_profile *profile = nullptr;
    TRY(pk_profile_open(call->inputs, &call->options, &profile));
    pk_error *error =
        pk_report_flat(profile, call->query, &(pk_output){OUTPUT, .format = PK_FORMAT_TSV});
    pk_profile_destroy(profile);
    return error;
}

#define DEFINE_REPORT(name) \
    static pk_error *run_##name(const struct call *call) \
    { \
        return pk_report_##name(call->profile, call->query, &output); \
    }
DEFINE_REPORT(flat)
DEFINE_REPORT(graph)
DEFINE_REPORT(source)
DEFINE_REPORT(assembly)
DEFINE_REPORT(runs)

static pk_error *run_diff(const struct call *call)
{
    return pk_report_diff(call->profile, call->profile, call->query, &output, &(pk_gate){2});
}

static pk_error *run_counters(const struct call *call)
{
    return pk_report_counters(call->profile, &(pk_counter_options){.counter = "."}, &output);
}

static pk_error *run_html(const struct call *call)
{
    pk_html_options options = {.notes = "notes.md"};
    options.base = call->scenario->keep & PK_KEEP_RUNS ? call->profile : nullptr;
    return pk_report_html(call->profile, call->query, &options, &output, nullptr);
}

static pk_error *run_convert(const struct call *call)
{
    return pk_convert(call->profile, call->scenario->argument, call->query, &output);
}

static void write_file(const char *path, struct bytes contents)
{
    unlink(path); /* a new inode has no locks */
    int descriptor = open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
    assert_int_equal(write(descriptor, contents.start, contents.size), contents.size);
    close(descriptor);
}

static bool hash_row(void *context, const pk_row *row)
{
    uint64_t *hash = context;
    *hash = hash_mix(hash_mix(*hash, hash_bytes(bytes_of(row->function))), (uint64_t)row->calls);
    return true;
}

static pk_error *run_rows(const struct call *call)
{
    uint64_t hash = 0;
    TRY(pk_profile_rows(call->profile, call->query, hash_row, &hash));
    write_file(OUTPUT, (struct bytes){(const uint8_t *)&hash, sizeof hash});
    return nullptr;
}

/* The stream is unbuffered, so that only the library allocates. */
static pk_error *run_result(const struct call *call)
{
    assert_int_equal(fseek(result_stream, 0, SEEK_SET), 0);
    TRY(call->scenario->operation(call->profile, call->query, result_stream));
    write_file(OUTPUT, (struct bytes){result_text, (size_t)ftell(result_stream)});
    return nullptr;
}

static pk_error *run_info(const struct call *call)
{
    return pk_report_info(call->inputs, &call->options, call->query, &output);
}

static pk_error *run_gprof(const struct call *call)
{
    pk_gprof_options options = {.tables = PK_GPROF_FLAT | PK_GPROF_GRAPH | PK_GPROF_COUNTS |
                                          PK_GPROF_SOURCE | PK_GPROF_FILE_INFO |
                                          PK_GPROF_FUNCTION_ORDER,
                                .symspecs = &(pk_symspec){PK_SYMSPEC_FLAT, true, "main"},
                                .symspec_count = 1,
                                .static_calls = true,
                                .by_line = call->query->by == PK_BY_LINE};
    return pk_gprof(call->inputs, &options, &call->options, &output);
}

static pk_error *run_sum(const struct call *call)
{
    return pk_sum(OUTPUT, call->inputs, &call->options, nullptr);
}

static pk_error *run_sql(const struct call *call)
{
    return pk_sql("SELECT count(*) FROM runs", call->inputs, &call->options, &output);
}

static pk_error *run_history(const struct call *call)
{
    const pk_history_options options = {"commit", call->scenario->argument, &(pk_gate){2}};
    return pk_report_history(call->inputs, &call->options, call->query, &options, &output);
}

/* Its output is the store's flat profile, since the store itself holds the time of the import. */
static pk_error *run_import(const struct call *call)
{
    TRY(pk_import(STORE, call->inputs, LIST("build=new"), &call->options, nullptr));
    tracker_set_counting(false);
    return run_open_and_flat(&(struct call){.inputs = LIST(STORE)});
}

static pk_error *run_embedding_import(const struct call *call)
{
    struct call embedding_call = *call;
    embedding_call.options.embed = true;
    return run_import(&embedding_call);
}

#define FORMAT(name, ...) {"open " name, LIST(__VA_ARGS__), run_open_and_flat}
#define RESULT(name, inputs, ...) \
    {"result " #name, inputs, run_result, true, .operation = write_##name, __VA_ARGS__}

static const struct scenario scenarios[] = {
    FORMAT("gmon", GMON "demo", GMON "gmon.out", GMON "gmon.out.2"),
    FORMAT("gmon C++", "corpus/gmon/cxx/shapes", "corpus/gmon/cxx/gmon.out"),
    FORMAT("gmon PE", "corpus/gmon/mingw-x86_64/demo.exe", "corpus/gmon/mingw-x86_64/gmon.out"),
    FORMAT("mon", "corpus/gmon/powerpc/demo", "corpus/mon/32be/mon.out"),
    {"open pprof proto", LIST("corpus/pprof/go/cpu.pb.gz"), run_open_and_flat,
     .includes_libraries = true},
    FORMAT("pprof text", "corpus/pprof/go/heap-legacy.txt"),
    FORMAT("callgrind", "corpus/callgrind/instr-cache/callgrind.out"),
    FORMAT("oprofile", "corpus/oprofile/callgraph/oprofile_data"),
    FORMAT("perf zstd", "corpus/perf/zstd/perf.data"),
    FORMAT("perf off-cpu", "corpus/off-cpu/perf.data"),
    FORMAT("perf dwarf", "corpus/perf/dwarf/perf.data", DEMO_BINARIES),
    FORMAT("perf script", "corpus/../fuzz/inputs/perf-script/seed-stacks.txt"),
    {"open gator", LIST("corpus/gator/perf780-annotations/capture.apc"), run_open_and_flat,
     .includes_libraries = true},
    FORMAT("gator zip", "corpus/gator/ko17-flat/capture.apc.zip"),
    FORMAT("folded", "corpus/perf/dwarf/expected.folded"),
    FORMAT("pc samples", "corpus/pc-samples/list.pcs", "corpus/pc-samples/firmware.nm"),
    FORMAT("pc counts", "corpus/pc-samples/counts.csv", "corpus/gmon/openocd/firmware.elf"),
    FORMAT("store", STORE),
    {"open gperftools", LIST("corpus/pprof/android-arm64/in-apk.prof"), run_open_and_flat,
     .symbols = "corpus/pprof/android-arm64/device"},
    {"open by build id", LIST("corpus/perf/fp/perf.data"), run_open_and_flat, .symbols = "renamed"},
    {"open csv", LIST("power.csv", GMON "gmon.out"), run_open_and_flat, .keep = PK_KEEP_COUNTERS},
    {"open corrupt", LIST("corpus/gmon/traps/truncated/gmon.out", "notes.md", "truncated.folded"),
     run_open_and_flat, .keep_going = true},
    {"open unknown", LIST("notes.md"), run_open_and_flat, .expects_error = true},
    {"flat by line", STACKS, run_flat, true, {.by = PK_BY_LINE, .inlines = true, .hide = "^mix"}},
    RESULT(tree_report, STACKS, .query = {.function = "render", .top = 5}),
    RESULT(flame_graph, DEMO_RUN),
    RESULT(graph_dot, DEMO_RUN),
    {"graph of arcs", DEMO_RUN, run_graph, true},
    {"graph of filtered arcs", DEMO_RUN, run_graph, true, {.focus = "parse", .hide = "is_odd"}},
    {"flat of a metric list", DEMO_RUN, run_flat, true, {.metric = "cpu,cpu/calls"}},
    {"graph of stacks", STACKS, run_graph, true, {.focus = "main", .module = "demo"}},
    {"rows", DEMO_RUN, run_rows, true},
    {"source", DEMO_RUN, run_source, true, {.top = 2}},
    {"assembly", DEMO_RUN, run_assembly, true, {.top = 1}},
    {"assembly from objdump",
     LIST("corpus/gmon/riscv64/demo", "corpus/gmon/riscv64/gmon.out"),
     run_assembly,
     true,
     {.top = 1},
     .objdump = "./objdump"},
    {"runs", DEMO_RUNS, run_runs, true, .keep = PK_KEEP_RUNS},
    {"diff", DEMO_RUNS, run_diff, true, .keep = PK_KEEP_RUNS},
    {"counters", GATOR, run_counters, true, .keep = PK_KEEP_COUNTERS},
    {"html comparison", DEMO_RUNS, run_html, true, .keep = PK_KEEP_RUNS},
    {"html timeline", GATOR, run_html, true, .keep = PK_KEEP_TIMES | PK_KEEP_COUNTERS},
    {"convert pprof", STACKS, run_convert, true, .argument = "pprof"},
    {"convert callgrind", DEMO_RUN, run_convert, true, .argument = "callgrind"},
    {"convert folded", DEMO_RUN, run_convert, true, .argument = "folded"},
    {"convert speedscope", STACKS, run_convert, true, .argument = "speedscope"},
    {"convert gmon", DEMO_RUN, run_convert, true, .argument = "gmon"},
    RESULT(metric_list, DEMO_RUN),
    RESULT(run_list, DEMO_RUNS, .keep = PK_KEEP_RUNS),
    RESULT(module_list, STACKS),
    RESULT(flat_profile, LIST("corpus/gmon/cxx/shapes", "corpus/gmon/cxx/gmon.out"),
           .query.spread = true, .keep = PK_KEEP_RUNS),
    RESULT(call_graph, DEMO_RUN, .query.function = "render"),
    RESULT(call_trees, DEMO_RUN),
    RESULT(line_costs, DEMO_RUN, .query.top = 1),
    RESULT(comparison, DEMO_RUNS, .keep = PK_KEEP_RUNS),
    {"info", DEMO_RUN, run_info},
    {"gprof", DEMO_RUN, run_gprof},
    {"sum", LIST(GMON "gmon.out", GMON "gmon.out.2", GMON "gmon.out"), run_sum,
     .includes_libraries = true},
    {"import", LIST(GMON "demo", GMON "gmon.out.2"), run_import},
    {"import with embedding", LIST(GMON "demo", GMON "gmon.out.2"), run_embedding_import},
    {"history", LIST(HISTORY_STORE), run_history},
    {"history series", LIST(HISTORY_STORE), run_history, .argument = "series"},
    {"sql on a store", LIST(STORE), run_sql},
    {"sql on captures", LIST(GMON "gmon.out"), run_sql},
};

static char *directory;
static struct arena fixtures;
static struct bytes initial_store;
static bool always_includes_libraries, is_exhaustive;

static struct bytes read_file(struct arena *arena, const char *path)
{
    CLEANUP(file_close) struct file file = {};
    assert_true(file_try_open(&file, path));
    return (struct bytes){(uint8_t *)arena_copy(arena, file.data.start, file.data.size),
                          file.data.size};
}

static uint64_t hash_file(const char *path)
{
    CLEANUP(file_close) struct file file = {};
    return file_try_open(&file, path) ? hash_bytes(file.data) : 0;
}

static bool uses_store(const struct scenario *scenario)
{
    return scenario->run == run_import || scenario->run == run_embedding_import ||
           strcmp(scenario->inputs[0], STORE) == 0;
}

static bool is_store_unlocked()
{
    sqlite3 *database;
    bool is_unlocked =
        sqlite3_open(STORE, &database) == SQLITE_OK &&
        sqlite3_exec(database, "BEGIN EXCLUSIVE; ROLLBACK", nullptr, nullptr, nullptr) == SQLITE_OK;
    sqlite3_close(database);
    return is_unlocked;
}

static void count_file(void *count, const char *)
{
    ++*(size_t *)count;
}

struct outcome {
    uint64_t hash;       /* of the output, or of the message of an error */
    uint64_t retry_hash; /* the same for a second call on the profile, after an error */
    bool is_error, is_out_of_memory;
    char message[200];
    struct tracker_result resources;
};

static uint64_t hash_result(const pk_error *error)
{
    return error ? hash_bytes(bytes_of(pk_error_message(error))) : hash_file(OUTPUT);
}

static struct outcome run_once(const struct scenario *scenario, unsigned jobs, size_t index,
                               bool records_backtraces)
{
    write_file(OUTPUT, bytes_of(old_output));
    if (uses_store(scenario))
        write_file(STORE, initial_store);
    tracker_start((struct tracker_options){
        index, scenario->includes_libraries || always_includes_libraries, records_backtraces});
    struct call call = {scenario,
                        scenario->inputs,
                        &scenario->query,
                        {.symbols = LIST(scenario->symbols),
                         .sources = LIST("corpus/../../data/samples/src"),
                         .objdump = scenario->objdump,
                         .keep = scenario->keep,
                         .keep_going = scenario->keep_going,
                         .jobs = jobs}};
    if (scenario->needs_profile)
        assert_null(pk_profile_open(call.inputs, &call.options, &call.profile));
    tracker_set_counting(true);
    pk_error *error = scenario->run(&call);
    tracker_set_counting(false);

    struct outcome outcome = {.hash = hash_result(error), .is_error = error};
    if (error) {
        snprintf(outcome.message, sizeof outcome.message, "%s", pk_error_message(error));
        outcome.is_out_of_memory = pk_error_get_kind(error) == PK_ERROR_LIMIT &&
                                   strstr(pk_error_message(error), "out of memory");
        if (outcome.is_out_of_memory)
            outcome.hash = hash_file(OUTPUT);
        pk_error_destroy(error);
    }
    if (outcome.is_error && call.profile) {
        error = scenario->run(&call);
        outcome.retry_hash = hash_result(error);
        pk_error_destroy(error);
    }
    pk_profile_destroy(call.profile);
    outcome.resources = tracker_stop();
    return outcome;
}

/* The first requirement that `actual` violates, or nullptr. */
static const char *find_violation(const struct scenario *scenario, const struct outcome *actual,
                                  const struct outcome *expected)
{
    if (!actual->is_out_of_memory && actual->hash != expected->hash)
        return actual->is_error ? "the error is not the out-of-memory error"
                                : "the call succeeded with different output";
    if (actual->is_out_of_memory && actual->hash != hash_bytes(bytes_of(old_output)))
        return "the failed call changed the output file";
    if (uses_store(scenario) && !is_store_unlocked())
        return "the store is still locked";
    if (uses_store(scenario) && actual->is_error && hash_file(STORE) != hash_bytes(initial_store))
        return "the failed call changed the store";
    if (actual->is_error && scenario->needs_profile && actual->retry_hash != expected->hash)
        return "the profile gives a different result after the failure";
    const struct tracker_result *left = &actual->resources;
    if (left->block_count || left->mapping_count || left->thread_count || left->descriptor_count)
        return "resources leaked";
    size_t file_count = 0;
    assert_null(
        directory_walk("work", &(struct walk){.visit = count_file, .context = &file_count}));
    return file_count == 2 ? nullptr : "a temporary file is left";
}

/* Returns the number of failures. A run is repeated to record its backtraces, which is slow. */
static size_t fail_each_allocation(const struct scenario *scenario, unsigned jobs)
{
    run_once(scenario, jobs, SIZE_MAX, false); /* fills the libraries' one-time caches */
    const struct outcome expected = run_once(scenario, jobs, SIZE_MAX, false);
    if (expected.is_error != scenario->expects_error)
        fail_msg("%s: unexpected result without failures: '%s'", scenario->name, expected.message);
    assert_int_not_equal(expected.hash, hash_bytes(bytes_of(old_output)));
    size_t count = expected.resources.allocation_count, failure_count = 0, error_count = 0;
    size_t run_count = jobs == 1 && scenario->run != run_html && !scenario->objdump
                           ? RUN_COUNT_MAX
                           : MIN(RUN_COUNT_MAX, SAMPLED_RUN_COUNT_MAX);
    uint32_t stride = is_exhaustive && jobs == 1 ? 1 : (uint32_t)(2 * count / run_count);
    uint64_t seed = jobs, reported[FAILURE_COUNT_MAX];
    size_t report_count = 0;
    for (size_t index = 0; index < count; index += 1 + random_below(&seed, stride)) {
        struct outcome actual = run_once(scenario, jobs, index, false);
        error_count += actual.is_out_of_memory;
        if (!find_violation(scenario, &actual, &expected))
            continue;
        if (failure_count++ == FAILURE_COUNT_MAX)
            break;
        struct outcome repeated = run_once(scenario, jobs, index, true);
        const char *violation = find_violation(scenario, &repeated, &expected);
        if (!violation)
            continue; /* threads took another order; the failure still counts */
        uint64_t key = hash_mix(tracker_get_leak_site(), (uintptr_t)violation);
        if (memmem(reported, report_count * sizeof key, &key, sizeof key))
            continue;
        reported[report_count++] = key;
        const struct tracker_result *left = &repeated.resources;
        fprintf(stderr,
                "scenario '%s', %u jobs, allocation %zu of %zu: %s\n  result: %s\n"
                "  left: %zu blocks, %zu mappings, %zu threads, %zu descriptors\n",
                scenario->name, jobs, index, count, violation,
                repeated.is_error ? repeated.message : "success", left->block_count,
                left->mapping_count, left->thread_count, left->descriptor_count);
        tracker_print_backtraces();
    }
    assert_int_not_equal(error_count, 0);
    return failure_count;
}

static void create_initial_store()
{
    unlink(STORE);
    pk_error *error = pk_import(STORE, DEMO_RUN, nullptr, nullptr, nullptr);
    if (error) {
        write_file(STORE, bytes_of(""));
        fail_msg("pk_import: %s", pk_error_message(error));
    }
    initial_store = read_file(&fixtures, STORE);
}

static void create_history_store()
{
    assert_null(pk_import(HISTORY_STORE, DEMO_RUN, LIST("commit=a"), nullptr, nullptr));
    assert_null(pk_import(HISTORY_STORE, LIST(GMON "demo", GMON "gmon.out.2"), LIST("commit=b"),
                          nullptr, nullptr));
}

static void test_scenario(void **state)
{
    if (((const struct scenario *)*state)->run == run_history && access(HISTORY_STORE, F_OK) != 0)
        create_history_store();
    if (uses_store(*state) && !initial_store.size)
        create_initial_store();
    alarm(TIMEOUT_SECONDS); /* a lock that was not released blocks the next call */
    size_t failure_count = fail_each_allocation(*state, 1);
    failure_count += fail_each_allocation(*state, 2);
    assert_int_equal(failure_count, 0);
}

static int create_fixtures(void **)
{
    const char *corpus = path_real(&fixtures, ".");
    directory = get_temporary_path_template(&fixtures);
    assert_non_null(mkdtemp(directory));
    assert_int_equal(chdir(directory), 0);
    assert_int_equal(symlink(corpus, "corpus"), 0);
    assert_int_equal(mkdir("work", 0700), 0);
    assert_int_equal(mkdir("renamed", 0700), 0);
    write_file("renamed/program", read_file(&fixtures, "corpus/demo/bin/demo"));
    write_file("renamed/libother.so", read_file(&fixtures, "corpus/demo/lib/libcodec.so"));
    assert_int_equal(setenv("HOME", directory, true), 0);
    assert_int_equal(unsetenv("PROFKIT_SYMBOLS"), 0);
    write_file("notes.md", bytes_of("# Notes\n\nA <b>tag</b> and ![an image](a.png).\n"));
    /* It caches the listing, since llvm-objdump starts slowly. */
    write_file("objdump", bytes_of("#!/bin/sh\n"
                                   "listing=\"listing $(echo \"$*\" | cksum)\"\n"
                                   "[ -s \"$listing\" ] || llvm-objdump \"$@\" >\"$listing\"\n"
                                   "cat \"$listing\"\n"));
    assert_int_equal(chmod("objdump", 0700), 0);
    write_file("power.csv", bytes_of("time,power (W)\n0.0,1.5\n0.1,2.5\n0.2,\"3.5\"\n"));
    write_file("truncated.folded", bytes_of("main;parse 1\nmain;emit 2\nmain;"));
    result_stream = fmemopen(result_text, sizeof result_text, "w");
    assert_int_equal(setvbuf(result_stream, nullptr, _IONBF, 0), 0);
    write_file(STORE, bytes_of("")); /* every scenario expects two files in the directory */
    return 0;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static int remove_fixtures(void **)
{
    fclose(result_stream);
    ARENA_GUARD(&fixtures);
    return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--libraries") == 0)
            always_includes_libraries = true;
        else if (strcmp(argv[i], "--exhaustive") == 0)
            is_exhaustive = true;
        else
            cmocka_set_test_filter(argv[i]);
    }
    struct CMUnitTest tests[ARRAY_SIZE(scenarios)];
    for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
        tests[i] = (struct CMUnitTest){scenarios[i].name, test_scenario,
                                       .initial_state = (void *)&scenarios[i]};
    return cmocka_run_group_tests(tests, create_fixtures, remove_fixtures);
}
