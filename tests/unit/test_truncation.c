/* Files that are truncated while they are mapped. */
#include "testing.h"

#include "binary_loader.h"
#include "compress.h"
#include "file.h"
#include "format_table.h"
#include "lines.h"
#include "support/resource_tracker.h"
#include "workers.h"
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FILE_SIZE = (1 << 20) + 100, APPLICATION_HANDLER_STATUS = 42 };

/* A temporary file, and the library's mapping of it. */
struct fixture {
    struct arena arena;
    char *path;
    int descriptor;
    struct file file;
};

static void fixture_init(struct fixture *fixture, struct bytes contents)
{
    *fixture = (struct fixture){};
    fixture->path = get_temporary_path_template(&fixture->arena);
    fixture->descriptor = mkstemp(fixture->path);
    assert_int_equal(write(fixture->descriptor, contents.start, contents.size), contents.size);
    assert_null(file_map(&fixture->file, fixture->path));
}

static void fixture_deinit(struct fixture *fixture)
{
    file_close(&fixture->file);
    close(fixture->descriptor);
    unlink(fixture->path);
    arena_deinit(&fixture->arena);
}

static struct bytes get_ones()
{
    static uint8_t ones[FILE_SIZE];
    return (struct bytes){memset(ones, 1, sizeof ones), sizeof ones};
}

static struct sigaction library_action;

/* cmocka installs a SIGBUS handler of its own around each test. */
static void restore_library_handler()
{
    assert_int_equal(sigaction(SIGBUS, &library_action, nullptr), 0);
}

struct byte_sums {
    struct bytes data;
    size_t sums[4];
};

static pk_error *sum_bytes(void *context, uint32_t item, unsigned)
{
    struct byte_sums *work = context;
    for (size_t i = 0; i < work->data.size; i++)
        work->sums[item] += work->data.start[i];
    return nullptr;
}

static void test_resizing(void **)
{
    static const struct {
        off_t size;
        bool is_unlinked, expects_error;
    } cases[] = {{FILE_SIZE, false, false},    {2 * (off_t)FILE_SIZE, false, false},
                 {FILE_SIZE, true, false},     {0, false, true},
                 {5000, false, true},          {5000, true, true},
                 {FILE_SIZE - 1, false, true}, {FILE_SIZE - 1, true, true}};
    restore_library_handler();
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        CLEANUP(fixture_deinit) struct fixture fixture;
        fixture_init(&fixture, get_ones());
        assert_int_equal(ftruncate(fixture.descriptor, cases[i].size), 0);
        if (cases[i].is_unlinked)
            unlink(fixture.path);
        struct byte_sums work = {fixture.file.data};
        assert_null(workers_run(ARRAY_SIZE(work.sums), ARRAY_SIZE(work.sums), sum_bytes, &work));
        for (size_t item = 0; item < ARRAY_SIZE(work.sums); item++)
            assert_int_equal(work.sums[item], MIN(cases[i].size, FILE_SIZE));
        SCOPED_ERROR(error) = file_check_unchanged(&fixture.file);
        assert_int_equal(error != nullptr, cases[i].expects_error);
        if (error) {
            assert_int_equal(pk_error_get_kind(error), PK_ERROR_TRUNCATED);
            assert_non_null(strstr(pk_error_message(error), fixture.path));
        }
    }
}

/* Reads past the end of a mapping that the library does not know. */
static uint8_t read_foreign_mapping()
{
    int descriptor = memfd_create("empty", MFD_CLOEXEC);
    volatile uint8_t *start = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    uint8_t value = *start;
    munmap((void *)start, 1);
    return value;
}

static void test_library_mapping(void **)
{
    restore_library_handler();
    CLEANUP(fixture_deinit) struct fixture fixture;
    fixture_init(&fixture, get_ones());
    LIBRARY_MAPPING_GUARD(fixture.file.mapped);
    assert_int_equal(read_foreign_mapping(), 0);
    SCOPED_ERROR(error) = file_check_unchanged(&fixture.file);
    assert_non_null(error);
    assert_non_null(strstr(pk_error_message(error), "a debug file that it refers to"));
}

static void exit_from_handler(int)
{
    _exit(APPLICATION_HANDLER_STATUS);
}

/* The wait status of a process that faults outside the library's mappings. It must be forked before
 * this process maps a file, since the library installs its handler once. */
static int fault_in_child(void (*application_handler)(int))
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){});
        signal(SIGBUS, application_handler);
        struct file file = {};
        _exit(file_map(&file, "README.md") ? 1 : read_foreign_mapping());
    }
    int status = 0;
    waitpid(child, &status, 0);
    return status;
}

static int status_with_handler, status_by_default, status_when_ignored;

static void test_foreign_faults_are_forwarded(void **)
{
    assert_true(WIFEXITED(status_with_handler));
    assert_int_equal(WEXITSTATUS(status_with_handler), APPLICATION_HANDLER_STATUS);
    assert_int_equal(WTERMSIG(status_by_default), SIGBUS);
    assert_int_equal(WTERMSIG(status_when_ignored), SIGBUS);
}

struct truncation {
    struct fixture fixture;
    off_t size;
    bool has_happened;
};

static void truncate_fixture(void *context)
{
    struct truncation *truncation = context;
    truncation->has_happened = ftruncate(truncation->fixture.descriptor, truncation->size) == 0;
}

static pk_error *read_capture(void *argument)
{
    struct fixture *fixture = argument;
    const struct format *format = format_detect(fixture->file.data);
    PROFILE_BUILDER(builder, (struct load_plan){DIMENSIONS_ALL});
    struct capture capture = {fixture->path, fixture->file.data, &fixture->file,
                              &(struct read_options){.jobs = 1}};
    if (!format)
        return format_unknown_error(capture.path, capture.data);
    builder_begin_run(&builder, capture.path, format->name);
    return format->read(&capture, &builder);
}

static pk_error *read_binary(void *argument)
{
    struct fixture *fixture = argument;
    SCRATCH(scratch);
    CLEANUP(binary_cleanup) struct binary *binary = nullptr;
    TRY(binary_open_image(fixture->path, fixture->file.data, &binary));
    binary_load_symbols(binary);
    VEC(struct line_query) queries = {};
    VEC_EACH (extent, binary->extents)
        VEC_PUSH(&scratch, queries, {.address = extent->start});
    lines_resolve(&scratch, binary, queries.at, queries.count, 1, true);
    return nullptr;
}

/* Each file is truncated to a random size at a random allocation of its reader. */
static void test_readers_survive_truncation(void **)
{
    enum { RUN_COUNT = 60 };
    static const char *const paths[] = {"gmon/x86_64-pie/gmon.out",
                                        "mon/32be/mon.out",
                                        "pprof/cpu-x86_64/demo.prof",
                                        "pprof/go/heap-legacy.txt",
                                        "pprof/heap/full.heap",
                                        "pprof/go/cpu.pb.gz",
                                        "oprofile/header-layouts/1.4.0-x86_64",
                                        "../fuzz/inputs/csv/seed-semicolons.csv",
                                        "callgrind/instr-cache/callgrind.out",
                                        "perf/fp/perf.data",
                                        "perf/zstd/perf.data",
                                        "perf/simpleperf-apk/perf.data",
                                        "perf/dwarf/expected.folded",
                                        "../fuzz/inputs/perf-script/seed-stacks.txt",
                                        "gator/ko17-flat/capture.apc.zip",
                                        "gmon/cxx/shapes",
                                        "gmon/powerpc/demo",
                                        "gmon/mingw-x86_64/demo.exe"};
    restore_library_handler();
    uint64_t seed = 1;
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        CLEANUP(file_close) struct file original = {};
        assert_null(file_open(&original, paths[i]));
        SCRATCH(scratch);
        struct bytes contents = original.data;
        bool is_cut_off;
        if (is_gzip(contents))
            assert_null(gzip_inflate(&scratch, original.data, &contents, &is_cut_off));
        size_t allocation_count = 0;
        for (unsigned run = 0; run < RUN_COUNT; run++) {
            /* The first run is complete, and counts the allocations. */
            struct truncation truncation = {
                .size = run % 2 ? random_below(&seed, (uint32_t)contents.size) : 0};
            size_t index = run ? random_below(&seed, (uint32_t)allocation_count) : SIZE_MAX;
            fixture_init(&truncation.fixture, contents);
            tracker_start((struct tracker_options){index, .on_target = truncate_fixture,
                                                   .context = &truncation});
            tracker_set_counting(true);
            pk_error *error = memory_guard(binary_detect(contents) ? read_binary : read_capture,
                                           &truncation.fixture);
            error = file_check_read(&truncation.fixture.file, error);
            bool reports_truncation = error && strstr(pk_error_message(error), "being read");
            bool is_expected = run ? truncation.has_happened && reports_truncation : !error;
            pk_error_destroy(error);
            struct tracker_result result = tracker_stop();
            fixture_deinit(&truncation.fixture);
            allocation_count = run ? allocation_count : result.allocation_count;
            if (!is_expected || (run && result.block_count))
                fail_msg("%s, truncated to %jd bytes at allocation %zu: wrong result, or %zu leaks",
                         paths[i], (intmax_t)truncation.size, index, result.block_count);
        }
    }
}

int main()
{
    status_with_handler = fault_in_child(exit_from_handler);
    status_by_default = fault_in_child(SIG_DFL);
    status_when_ignored = fault_in_child(SIG_IGN);
    struct file file = {};
    pk_error_destroy(file_map(&file, "README.md"));
    file_close(&file);
    sigaction(SIGBUS, nullptr, &library_action);

    const struct CMUnitTest tests[] = {cmocka_unit_test(test_resizing),
                                       cmocka_unit_test(test_library_mapping),
                                       cmocka_unit_test(test_foreign_faults_are_forwarded),
                                       cmocka_unit_test(test_readers_survive_truncation)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
