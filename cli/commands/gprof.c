/* GNU gprof's command line. */
#include "arguments.h"
#include "diagnostics.h"
#include "help.h"
#include "numbers.h"
#include "options.h"
#include <getopt.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

/* The code of an option of shared_options is FIRST_SHARED plus its index. */
enum { DEMANGLE = 256, NO_DEMANGLE, INLINE_FILE_NAMES, OBJDUMP, FIRST_SHARED };

/* A SPEC is optional, and so must be attached: -pmain, --flat-profile=main. */
static const struct {
    int code;
    const char *name, *argument, *help;
} known[] = {
    {'p', "flat-profile", "[SPEC]", "the flat profile, or only SPEC in it"},
    {'P', "no-flat-profile", "[SPEC]", "no flat profile, or one without SPEC"},
    {'q', "graph", "[SPEC]", "the call graph, or only SPEC and what it calls"},
    {'Q', "no-graph", "[SPEC]", "no call graph, or one without SPEC"},
    {'B', nullptr, nullptr, "the same as -q"},
    {'A', "annotated-source", "[SPEC]", "source with call counts"},
    {'J', "no-annotated-source", "[SPEC]", "no source, or source without SPEC"},
    {'C', "exec-counts", "[SPEC]", "a list of call counts"},
    {'Z', "no-exec-counts", "[SPEC]", "no such list, or one without SPEC"},
    {'i', "file-info", nullptr, "count the records of each file"},
    {'d', "debug", "[N]", "list the bins and arcs of each file"},
    {'r', "function-ordering", nullptr, "suggest a link order of the functions"},
    {'R', "file-ordering", "MAP", "the same for object files, from nm --print-file-name"},
    {'s', "sum", nullptr, "add up the files in gmon.sum"},
    {'k', nullptr, "FROM/TO", "delete these arcs"},
    {'n', "time", "SPEC", "count only the time spent for SPEC"},
    {'N', "no-time", "SPEC", "do not count the time spent for SPEC"},
    {'e', nullptr, "SPEC", "leave SPEC out of the call graph"},
    {'E', nullptr, "SPEC", "-e and -N"},
    {'f', nullptr, "SPEC", "limit the call graph to SPEC"},
    {'F', nullptr, "SPEC", "-f and -n"},
    {'l', "line", nullptr, "a row for each stretch of a source line"},
    {'a', "no-static", nullptr, "give static functions to the global one before them"},
    {'D', "ignore-non-functions", nullptr, "ignore local symbols that are not functions"},
    {'c', "static-call-graph", nullptr, "add the calls in the code that never ran"},
    {'S', "external-symbol-table", "FILE",
     "symbols from nm's text; given an executable, sum gmon.out.N"},
    {'z', "display-unused-functions", nullptr, "show rows with no time and no calls"},
    {'b', "brief", nullptr, "leave out the explanations"},
    {'T', "traditional", nullptr, "BSD's layout"},
    {'w', "width", "N", "of the index"},
    {'L', "print-path", nullptr, "show whole paths"},
    {INLINE_FILE_NAMES, "inline-file-names", nullptr, "show file and line after each name"},
    {DEMANGLE, "demangle", "[STYLE]", "demangle names (the default)"},
    {NO_DEMANGLE, "no-demangle", nullptr, "show symbols as they are"},
    {'I', "directory-path", "DIRS", "where the sources are, with colons between; also GPROF_PATH"},
    {'x', "all-lines", nullptr, "with -l -A, repeat the count on every line of code"},
    {'y', "separate-files", nullptr, "with -A, write each FILE-ann here"},
    {'t', "table-length", "N", "with -A, how many top lines to list"},
    {'m', "min-count", "N", "with -A, mark lower counts #####"},
    {'O', "file-format", "NAME", "the layout of gmon.sum: auto, magic, bsd or 4.4bsd"},
    {OBJDUMP, "objdump", "PROGRAM", "with -c, disassemble what capstone cannot with this objdump"},
    {'v', "version", nullptr, "show the version"},
    {'h', "help", nullptr, "show this help"},
};

/* The shared options that apply here. They include all that a message of this command recommends.
 */
static const struct {
    const char *name;
    bool allows_abbreviation; /* only if no abbreviation of gprof's options becomes ambiguous */
} shared[] = {{"symbols", true}, {"rate", true}, {"trust-symbols", true},
              {"load-address"},  {"maps"},       {"offsets"},
              {"metric"},        {"where"},      {"run"},
              {"time-column"},   {"keep-going"}, {"lock-timeout"},
              {"debuginfod"},    {"jobs"}};

struct request {
    struct arguments arguments; /* has the shared options */
    pk_gprof_options gprof;
    pk_demangling demangling;
    const char *objdump;
    pk_symspec *symspecs;
    const char **sources;
    size_t source_count;
};

/* Returns the index in shared_options of `name`, which must be there. */
static int find_shared_option(const char *name)
{
    int index = 0;
    while (strcmp(shared_options[index].name, name) != 0)
        index++;
    return index;
}

static void print_help()
{
    puts("Usage: profkit gprof [OPTION]... [EXECUTABLE [PROFILE]...]\n\n"
         "Takes GNU gprof's arguments and prints its layouts, for any capture. The defaults are "
         "a.out\n"
         "and gmon.out, and @FILE stands for the words in FILE. A SPEC is FUNCTION, FILE, LINE,\n"
         "FILE:FUNCTION or FILE:LINE. One in brackets must be attached, as in -pmain.\n\nOptions:");
    for (size_t i = 0; i < COUNT(known); i++)
        print_option(&(struct option_spec){known[i].name, known[i].argument, known[i].help,
                                           (char)(known[i].code < DEMANGLE ? known[i].code : 0)});
    puts("\nOptions that gprof lacks:");
    for (size_t i = 0; i < COUNT(shared); i++) {
        struct option_spec spec = shared_options[find_shared_option(shared[i].name)];
        spec.letter = 0;
        print_option(&spec);
    }
    puts("\nExample:\n  profkit gprof -b -p ./app gmon.out");
}

static void add_symspec(struct request *request, pk_symspec_list list, bool exclude)
{
    request->symspecs[request->gprof.symspec_count++] = (pk_symspec){list, exclude, optarg};
}

/* With a symspec, even the negative form turns its table on. */
static void choose_table(struct request *request, unsigned table, pk_symspec_list list,
                         bool negative)
{
    if (optarg)
        add_symspec(request, list, negative);
    if (optarg || !negative) {
        request->gprof.tables |= table;
    } else {
        request->gprof.tables &= ~table;
        request->gprof.omitted |= table;
    }
}

static void add_sources(struct request *request, const char *list)
{
    size_t size = strlen(list) + 1;
    char *rest = memcpy(arguments_alloc(&request->arguments, size), list, size);
    const char **all =
        arguments_alloc(&request->arguments, (request->source_count + size + 1) * sizeof *all);
    for (size_t i = 0; i < request->source_count; i++)
        all[i] = request->sources[i];
    for (const char *folder; (folder = strsep(&rest, ":"));)
        all[request->source_count++] = folder;
    request->sources = all;
}

/* Reads the value of -d, -m, -t or -w. The debug level of -d does not change the listing. */
static bool read_integer(struct request *request, int code)
{
    uint64_t value, max = code == 'm' ? INT64_MAX : 999'999'999;
    if (!parse_integer(optarg, max, &value)) {
        say("-%c takes an integer from 0 to %" PRIu64 ", not '%s'", code, max, optarg);
        return false;
    }
    if (code == 'm')
        request->gprof.min_count = (int64_t)value;
    else if (code == 'w')
        request->gprof.width = (unsigned)value;
    else if (code == 't')
        request->gprof.table_length = (unsigned)value;
    return true;
}

static bool apply_selection(struct request *request, int code)
{
    static const struct {
        char letter, negative;
        unsigned table;
        pk_symspec_list list;
    } tables[] = {{'p', 'P', PK_GPROF_FLAT, PK_SYMSPEC_FLAT},
                  {'q', 'Q', PK_GPROF_GRAPH, PK_SYMSPEC_GRAPH},
                  {'B', 0, PK_GPROF_GRAPH, PK_SYMSPEC_GRAPH},
                  {'A', 'J', PK_GPROF_SOURCE, PK_SYMSPEC_SOURCE},
                  {'C', 'Z', PK_GPROF_COUNTS, PK_SYMSPEC_COUNTS},
                  {'i', 0, PK_GPROF_FILE_INFO},
                  {'r', 0, PK_GPROF_FUNCTION_ORDER},
                  {'s', 0, PK_GPROF_SUM}};
    for (size_t i = 0; i < COUNT(tables); i++) {
        if (code == tables[i].letter || code == tables[i].negative) {
            choose_table(request, tables[i].table, tables[i].list, code == tables[i].negative);
            return true;
        }
    }
    bool of_graph = code < DEMANGLE && strchr("keEfF", code),
         of_time = code < DEMANGLE && strchr("nNEF", code);
    if (code == 'k' && !strchr(optarg, '/'))
        say("warning: -k %s has no effect: it takes FROM/TO", optarg);
    else if (of_graph)
        add_symspec(request, PK_SYMSPEC_GRAPH, strchr("keE", code));
    if (of_time)
        add_symspec(request, PK_SYMSPEC_TIME, strchr("NE", code));
    return of_graph || of_time;
}

static bool *switch_of(struct request *request, int code)
{
    pk_gprof_options *gprof = &request->gprof;
    const struct {
        int code;
        bool *value;
    } switches[] = {
        {'l', &gprof->by_line},          {'a', &gprof->no_static},
        {'D', &gprof->functions_only},   {'c', &gprof->static_calls},
        {'z', &gprof->unused_functions}, {'b', &gprof->brief},
        {'T', &gprof->traditional},      {'L', &gprof->full_paths},
        {'x', &gprof->all_lines},        {'y', &gprof->separate_files},
        {NO_DEMANGLE, &gprof->mangled},  {INLINE_FILE_NAMES, &gprof->inline_file_names}};
    for (size_t i = 0; i < COUNT(switches); i++)
        if (switches[i].code == code)
            return switches[i].value;
    return nullptr;
}

static bool apply(struct request *request, int code)
{
    pk_gprof_options *gprof = &request->gprof;
    if (code >= FIRST_SHARED) {
        request->arguments.given[request->arguments.given_count++] =
            (struct given_option){&shared_options[code - FIRST_SHARED], optarg ? optarg : ""};
        return true;
    }
    bool *value = switch_of(request, code);
    if (value)
        *value = true;
    if (value || apply_selection(request, code))
        return true;
    switch (code) {
    case 'd':
        gprof->tables |= PK_GPROF_DUMP;
        return !optarg || read_integer(request, code);
    case 'R':
        gprof->tables |= PK_GPROF_FILE_ORDER;
        gprof->file_map = optarg;
        return true;
    case 'S':
        gprof->symbol_table = optarg;
        return true;
    case 'I':
        add_sources(request, optarg);
        return true;
    case 'O': /* an input's layout is known by its contents */
        gprof->sum_layout = *optarg == 'b'   ? PK_SUM_BSD
                            : *optarg == '4' ? PK_SUM_BSD44
                                             : PK_SUM_TAGGED;
        if (*optarg && strchr("amb4p", *optarg))
            return true;
        say("unknown file format '%s': -O takes auto, magic, bsd or 4.4bsd", optarg);
        return false;
    case DEMANGLE:
        gprof->mangled = optarg && strcmp(optarg, "none") == 0;
        request->demangling = optarg && strcmp(optarg, "gnat") == 0    ? PK_DEMANGLE_GNAT
                              : optarg && strcmp(optarg, "dlang") == 0 ? PK_DEMANGLE_DLANG
                                                                       : PK_DEMANGLE_AUTO;
        return true;
    case OBJDUMP:
        request->objdump = optarg;
        return true;
    case '?':
        fputs("Try 'profkit gprof --help'.\n", stderr);
        return false;
    default:
        return read_integer(request, code);
    }
}

static bool has_full_option_name(char **argv, const char *name)
{
    size_t size = strlen(name);
    for (; *argv; argv++)
        if (strncmp(*argv, "--", 2) == 0 && strcspn(*argv + 2, "=") == size &&
            strncmp(*argv + 2, name, size) == 0)
            return true;
    return false;
}

static void add_shared_options(struct option *next, char **argv)
{
    for (size_t i = 0; i < COUNT(shared); i++) {
        int index = find_shared_option(shared[i].name);
        if (shared[i].allows_abbreviation || has_full_option_name(argv, shared[i].name))
            *next++ = (struct option){shared[i].name, shared_options[index].argument != nullptr,
                                      nullptr, FIRST_SHARED + index};
    }
}

static int parse_and_run(struct request *request, int count, char **words)
{
    struct option longs[COUNT(known) + COUNT(shared) + 1] = {}, *next = longs;
    char letters[3 * COUNT(known)] = "";
    for (size_t i = 0; i < COUNT(known); i++) {
        int colons = !known[i].argument            ? no_argument
                     : known[i].argument[0] == '[' ? optional_argument
                                                   : required_argument;
        if (known[i].name)
            *next++ = (struct option){known[i].name, colons, nullptr, known[i].code};
        if (known[i].code < DEMANGLE)
            sprintf(letters + strlen(letters), "%c%.*s", known[i].code, colons, "::");
    }
    add_shared_options(next, words);
    for (int code; (code = getopt_long(count, words, letters, longs, nullptr)) != -1;) {
        if (code == 'h')
            print_help();
        if (code == 'v')
            printf("profkit %s, in place of GNU gprof\n", pk_version());
        if (code == 'h' || code == 'v')
            return STATUS_DONE;
        if (!apply(request, code))
            return STATUS_FAILED;
    }
    if ((request->gprof.tables & PK_GPROF_FUNCTION_ORDER) && request->gprof.file_map) {
        say("give only one of --function-ordering and --file-ordering");
        return STATUS_FAILED;
    }
    const char *path = getenv("GPROF_PATH");
    if (path)
        add_sources(request, path);
    if (!read_shared_options(&request->arguments))
        return STATUS_FAILED;
    pk_open_options *open = &request->arguments.open;
    open->sources = request->sources;
    open->objdump = request->objdump;
    open->demangling = request->demangling;
    request->gprof.metric = request->arguments.query.metric;
    static const char *const usual[] = {"a.out", nullptr};
    const char *const *inputs = optind < count ? (const char *const *)words + optind : usual;
    return finish(pk_gprof(inputs, &request->gprof, open, nullptr)) ? STATUS_FAILED : STATUS_DONE;
}

extern const struct command command_gprof;

static int run(int count, char **words)
{
    char **typed = words;
    expandargv(&count, &words);
    struct request request = {.arguments.command = &command_gprof,
                              .gprof = {.table_length = 10, .min_count = 1}};
    request.gprof.symspecs = request.symspecs =
        arguments_alloc(&request.arguments, 2 * (size_t)count * sizeof(pk_symspec));
    request.arguments.given =
        arguments_alloc(&request.arguments, (size_t)count * sizeof *request.arguments.given);
    int status = parse_and_run(&request, count, words);
    arguments_deinit(&request.arguments);
    if (words != typed)
        freeargv(words);
    return status;
}

const struct command command_gprof = {
    .name = "gprof",
    .operands = "[EXECUTABLE [PROFILE]...]",
    .summary = "GNU gprof's options and layouts, for any capture",
    .details = "Takes GNU gprof's arguments and prints its layouts. It is also what runs when the "
               "program's name ends in gprof. 'profkit gprof --help' has the options.",
    .example = "profkit gprof -b -p ./app gmon.out",
    .run_raw = run,
};
