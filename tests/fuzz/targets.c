#include "targets.h"

#include "compress.h"
#include "format_table.h"
#include "oprofile/oprofile.h"
#include "walk.h"
#include <ftw.h>
#include <glob.h>
#include <profkit/profkit.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#define SESSION "samples/current/{root}/opt/demo/bin/demo/{dep}/{root}/opt/demo/bin/demo/"
#define SAMPLES "CPU_CLK_UNHALTED.1000000.0.all.all.all"
#define GATOR(name, seeds, file, folder) \
    {name,  "gator/" seeds "/capture.apc/" file, nullptr, \
     file,  "gator/" folder "/capture.apc",      "./", \
     "demo"}
/* The seeds replace `file`, beside the capture and other files that make_symbol_seeds.py wrote. */
#define SEEDS_DIRECTORY "demo/../../fuzz/inputs/"
#define SYMBOL_FILE(name, file, capture) \
    {name, nullptr, nullptr, file, SEEDS_DIRECTORY name, SEEDS_DIRECTORY name "/" capture, "./"}

const struct fuzz_target fuzz_targets[] = {
    {"gmon", "gmon/{x86_64-pie,bsd*,ld-profile,basic-blocks,openocd*}/*.{out,profile}", "gmon",
     .symbols = "gmon/x86_64-pie/demo"},
    {"mon", "mon/*/mon.out", "mon", .symbols = "gmon/powerpc/demo"},
    {"gperftools", "pprof/{android-arm,cpu-s390x,cpu-x86_64}/*.prof", "gperftools",
     .symbols = "pprof/android-arm/host"},
    {"pprof-text", "pprof/{heap/*.heap,go/*.txt}", "pprof-text"},
    {"pprof", "pprof/*/*.pb.gz", "pprof", .symbols = "demo"},
    {"pc-samples", "pc-samples/*.{pcs,csv,txt}", "pc-samples",
     .symbols = "gmon/openocd/firmware.elf"},
    {"folded", "perf/*/expected.folded", "folded"},
    {"perf-script", nullptr, "perf-script"},
    {"callgrind", "callgrind/{instr-cache,cachegrind}/*.out", "callgrind"},
    {"csv", nullptr, "csv"},
    {"perf-switches", "off-cpu/perf.data", "perf"},
    {"perf", "perf/{pipe,zstd,flat,big-endian,two-events,dwarf,simpleperf-apk}/perf.data", "perf",
     .symbols = "demo"},
    {"jitdump", "generated-code/jitdump/*.dump", nullptr, "jit-1.dump", "generated-code/jitdump",
     "./perf.data"},
    {"perf-map", "generated-code/map/*.map", nullptr, "perf-1.map", "generated-code/map",
     "./perf.data"},
    {"arm-exidx", "arm-exidx/app", nullptr, "app", "arm-exidx", "./perf.data", "./app"},
    GATOR("gator-driver", "ko{22,19}*", "0000000000", "ko22-stacks"),
    GATOR("gator-perf", "perf{950-group,780-annotations,22-linux34}", "0000000000",
          "perf950-group"),
    GATOR("gator-xml", "*", "captured.xml", "perf780-annotations"),
    {"gator-zip", "gator/perf780-flat/*.zip", "gator"},
    {"oprofile", "oprofile/header-layouts/[01]*", nullptr,
     SESSION "{cg}/{root}/opt/demo/bin/demo/" SAMPLES, .input = "./", .symbols = "demo"},
    {"oprofile-name", .use = FUZZ_SAMPLE_NAME},
    {"maps", .input = "pprof/android-arm/extracted.prof", .use = FUZZ_MAPS},
    {"elf", "{gmon/{x86_64-pie,arm-thumb},pprof/cpu-lld/bin}/demo",
     .input = "gmon/x86_64-pie/gmon.out", .symbols = "./input"},
    {"pe", "gmon/mingw-i686/demo.exe", .input = "gmon/mingw-i686/gmon.out", .symbols = "./input"},
    {"kallsyms", "oprofile/symbols/proc/kallsyms", nullptr, "kallsyms",
     .input = "oprofile/kernel-anon/oprofile_data", .symbols = "./kallsyms"},
    {"nm-list", "pc-samples/*.nm", .input = "pc-samples/list.pcs", .symbols = "./input"},
    {"apk", "pprof/android-arm/device/data/app/*/*/base.apk", nullptr, "base.apk",
     .input = "pprof/android-arm/in-apk.prof", .symbols = "./base.apk"},
    SYMBOL_FILE("go-table", "app", "cpu.prof"),
    SYMBOL_FILE("function-ranges", "app", "cpu.prof"),
    SYMBOL_FILE("dwp-4", "app.dwp", "cpu.prof"),
    SYMBOL_FILE("dwp-5", "app.dwp", "cpu.prof"),
    SYMBOL_FILE("dwz", "common.debug", "cpu.prof"),
    SYMBOL_FILE("compressed-module", "snd-fake.ko.xz", "perf.data"),
    SYMBOL_FILE("kallsyms-modules", "kallsyms", "perf.data"),
    {"demangle", nullptr, "folded"},
    {"gprof-text", "gmon/x86_64-even/{symbols,map}.txt", .use = FUZZ_GPROF_TEXT},
    {"store"},
    {},
};

static struct {
    const struct fuzz_target *target;
    struct arena arena;
    char *folder;
    const char *file, *input, *symbols;
    FILE *nowhere;
} state;

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static void fuzz_end()
{
    if (state.folder)
        nftw(state.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    state.folder = nullptr;
    arena_deinit(&state.arena);
}

static const char *locate(const char *path)
{
    return !path ? nullptr
                 : path_join(&state.arena, *path == '.' ? state.folder : TESTS "/corpus", path);
}

static void link_beside(void *, const char *path)
{
    if (strcmp(path_base(path), state.target->file) != 0 &&
        symlink(path, path_join(&state.arena, state.folder, path_base(path))) != 0)
        abort();
}

void fuzz_begin(const struct fuzz_target *target)
{
    if (!state.nowhere && (!(state.nowhere = fopen("/dev/null", "w")) || atexit(fuzz_end) != 0))
        abort();
    fuzz_end();
    state.target = target;
    const char *temporary = getenv("TMPDIR");
    state.folder = mkdtemp(
        arena_printf(&state.arena, "%s/profkit-fuzz-XXXXXX", temporary ? temporary : "/tmp"));
    if (!state.folder)
        abort();
    char *file =
        arena_printf(&state.arena, "%s/%s", state.folder, target->file ? target->file : "input");
    for (char *slash = file + strlen(state.folder); (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(file, 0700);
        *slash = '/';
    }
    state.file = file;
    state.input = target->input ? locate(target->input) : file;
    state.symbols = locate(target->symbols);
    if (target->beside &&
        directory_walk(locate(target->beside), &(struct walk){.visit = link_beside}))
        abort();
}

static void put_file(const char *path, struct bytes data)
{
    FILE *file = fopen(path, "w");
    if (!file || (data.size && fwrite(data.start, data.size, 1, file) != 1) || fclose(file) != 0)
        abort();
}

/* One report for each input, chosen by its size, so that each is quick. */
static pk_error *write_report(pk_profile *profile, size_t choice)
{
    pk_output output = {.stream = state.nowhere,
                        .format = (pk_format)(choice / 11 % 5),
                        .width = choice % 3 ? 0 : 60};
    pk_query query = {.inlines = choice / 55 % 2, .by = (pk_group)(choice / 7 % 8)};
    switch (choice % 11) {
    case 0:
        return pk_report_graph(profile, &query, &output);
    case 1:
        return pk_report_source(profile, &query, &output);
    case 2:
        return pk_report_assembly(profile, &query, &output);
    case 3:
        return pk_report_html(profile, nullptr,
                              &(pk_html_options){.base = choice % 2 ? profile : nullptr}, &output,
                              nullptr);
    case 4:
        return pk_report_counters(
            profile, &(pk_counter_options){(pk_counter_part)(choice / 11 % 3)}, &output);
    case 5:
        return pk_report_runs(profile, &query, &output);
    case 6:
        return pk_report_diff(profile, profile, &query, &output, nullptr);
    case 7:
    case 8:
        return pk_convert(profile, pk_convert_target(choice / 11 % 5)->name, nullptr, &output);
    default:
        return pk_report_flat(profile, &query, &output);
    }
}

static bool succeeded(pk_error *error)
{
    pk_error_destroy(error);
    return !error;
}

static bool run_gprof_text(struct bytes data)
{
    SCRATCH(scratch);
    const char *inputs[] = {TESTS "/corpus/gmon/x86_64-even/demo",
                            TESTS "/corpus/gmon/x86_64-even/gmon.out", nullptr};
    pk_symspec spec = {PK_SYMSPEC_GRAPH, data.size % 2,
                       arena_copy(&scratch, data.start, MIN(data.size, 40))};
    pk_gprof_options gprof = {PK_GPROF_GRAPH | PK_GPROF_FILE_ORDER, .symspecs = &spec,
                              .symspec_count = 1, .brief = true, .file_map = state.file};
    const pk_open_options options = {.jobs = 1};
    const pk_output output = {.stream = state.nowhere};
    bool ordered = succeeded(pk_gprof(inputs, &gprof, &options, &output));
    gprof.symbol_table =
        memchr(data.start, 0, data.size) ? nullptr : state.file; /* a binary means another job */
    return succeeded(pk_gprof(inputs, &gprof, &options, &output)) || ordered;
}

bool fuzz_run(struct bytes data, bool thorough)
{
    const struct fuzz_target *target = state.target;
    const struct format *format = target->format ? format_detect(data) : nullptr;
    if (format && strcmp(format->name, target->format) != 0)
        return false;
    if (target->use == FUZZ_SAMPLE_NAME) {
        SCRATCH(scratch);
        struct sample_name name;
        return sample_name_parse(&scratch, arena_copy(&scratch, data.start, data.size), &name);
    }
    put_file(state.file, data);
    if (target->use == FUZZ_GPROF_TEXT)
        return run_gprof_text(data);
    const char *inputs[] = {state.input, nullptr};
    pk_open_options options = {.symbols = (const char *[]){state.symbols, nullptr},
                               .maps = target->use == FUZZ_MAPS ? state.file : nullptr,
                               .trust_symbols = state.symbols != nullptr,
                               .keep = PK_KEEP_RUNS | PK_KEEP_COUNTERS |
                                       (data.size % 2 ? PK_KEEP_TIMES : 0),
                               .jobs = 1};
    pk_profile *profile;
    if (!succeeded(pk_profile_open(inputs, &options, &profile)))
        return false;
    size_t choice = (size_t)(hash_bytes(data) % 100000);
    for (size_t i = 0; i < (thorough ? 55 : 1); i++)
        succeeded(write_report(profile, choice + i));
    pk_profile_destroy(profile);
    if (thorough || choice % 29 == 0) {
        succeeded(pk_gprof(inputs, &(pk_gprof_options){.by_line = choice % 2}, &options,
                           &(pk_output){.stream = state.nowhere}));
        succeeded(pk_report_info(inputs, &options, nullptr, &(pk_output){.stream = state.nowhere}));
        succeeded(
            pk_sql("SELECT * FROM flat", inputs, &options, &(pk_output){.stream = state.nowhere}));
    }
    return true;
}

/* Small pages, so that most bytes are values. */
static void make_store()
{
    const char *inputs[] = {locate("gmon/x86_64-pie/demo"), locate("gmon/x86_64-pie/gmon.out"),
                            locate("pprof/go/heap.pb.gz"), nullptr};
    sqlite3 *db;
    remove(state.file);
    if (pk_import(state.file, inputs, nullptr, nullptr, nullptr) || sqlite3_open(state.file, &db) ||
        sqlite3_exec(db, "PRAGMA page_size = 512; VACUUM", nullptr, nullptr, nullptr) ||
        sqlite3_close(db))
        abort();
}

static unsigned visit_matches(const char *pattern, void (*visit)(struct bytes, bool),
                              bool from_corpus)
{
    CLEANUP(globfree) glob_t found = {};
    glob(pattern, GLOB_BRACE, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        SCRATCH(scratch);
        CLEANUP(file_close) struct file file = {};
        if (!file_try_open(&file, found.gl_pathv[i]))
            abort();
        struct bytes seed = {(uint8_t *)arena_copy(&scratch, file.data.start, file.data.size),
                             file.data.size};
        bool cut_off;
        if (from_corpus && is_gzip(seed) && gzip_inflate(&scratch, file.data, &seed, &cut_off))
            abort();
        visit(seed, from_corpus);
    }
    return (unsigned)found.gl_pathc;
}

unsigned fuzz_each_seed(void (*visit)(struct bytes seed, bool from_corpus))
{
    const struct fuzz_target *target = state.target;
    const char *seeds = locate(target->seeds);
    if (strcmp(target->name, "store") == 0) {
        make_store();
        seeds = state.file;
    }
    const char *kept = arena_printf(&state.arena, TESTS "/fuzz/inputs/%s", target->name);
    unsigned count =
        visit_matches(seeds ? seeds : path_join(&state.arena, kept, "seed*"), visit, true);
    return count + visit_matches(path_join(&state.arena, kept, "fault*"), visit, false);
}
