#include "arguments.h"
#include "base_profile.h"
#include "diagnostics.h"
#include "options.h"
#include <math.h>
#include <string.h>

static const struct option_spec own_options[] = {
    BASE_OPTIONS,
    {"fail-above", "PERCENT", "with --base: apply diff's gate, show it, and exit as diff does"},
    {"notes", "FILE", "put this Markdown at the top of the summary"},
    {"no-source", nullptr, "leave out the source text"},
    {"no-asm", nullptr, "leave out the instructions"},
    {"objdump", "PROGRAM", "disassemble what capstone cannot with this objdump"},
    {"no-paths", nullptr, "name files without their folders"},
    {"max-size", "MB", "leave out the coldest parts to fit this size; the default is 10"},
    {},
};

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

/* The command line in two parts: what another command would take as it is, and the rest. What
 * does not change the report is left out, so that the same inputs give the same bytes. */
static void quote_arguments(struct arguments *arguments, pk_html_options *options)
{
    static const char *const unquoted[] = {"output", "jobs", "explain", nullptr};
    static const char *const chosen_in_page[] = {"metric", "inlines", "source", nullptr};
    size_t size = (arguments->operand_count + 2 * arguments->given_count + 1) * sizeof(char *);
    const char **shared = arguments_alloc(arguments, size),
               **own = arguments_alloc(arguments, size);
    options->arguments = shared;
    options->own_arguments = own;
    for (size_t i = 0; i < arguments->operand_count; i++)
        *shared++ = arguments->operands[i];
    for (size_t i = 0; i < arguments->given_count; i++) {
        const struct option_spec *spec = arguments->given[i].spec;
        if (is_among(spec->name, unquoted))
            continue;
        bool is_own = is_among(spec->name, chosen_in_page);
        for (const struct option_spec *other = own_options; other->name; other++)
            is_own |= other == spec;
        const char ***end = is_own ? &own : &shared;
        char *name = arguments_alloc(arguments, strlen(spec->name) + 3);
        stpcpy(stpcpy(name, "--"), spec->name);
        *(*end)++ = name;
        if (spec->argument)
            *(*end)++ = arguments->given[i].value;
    }
}

static void say_written(const char *path, const pk_html_result *result)
{
    bool is_large = result->size >= 1000000;
    say("wrote %s (%.*f %s), with the text of %zu source file%s and the code of %zu function%s",
        strcmp(path, "-") == 0 ? "the report" : path, is_large,
        (double)result->size / (is_large ? 1e6 : 1e3), is_large ? "MB" : "kB", result->source_files,
        result->source_files == 1 ? "" : "s", result->disassembled,
        result->disassembled == 1 ? "" : "s");
}

static int run(struct arguments *arguments)
{
    double megabytes = 0;
    pk_gate gate = {-1};
    if (!option_parse_decimal(arguments, "max-size", 0.2, INFINITY, &megabytes) ||
        !option_parse_percent(arguments, "fail-above", &gate.percent) ||
        !check_base_options(arguments))
        return STATUS_USAGE;
    bool compares = option_value(arguments, "base");
    pk_html_options options = {.gate = gate.percent >= 0 ? &gate : nullptr,
                               .notes = option_value(arguments, "notes"),
                               .no_source = option_value(arguments, "no-source"),
                               .no_assembly = option_value(arguments, "no-asm"),
                               .no_paths = option_value(arguments, "no-paths"),
                               .max_size = (size_t)((megabytes < 4000 ? megabytes : 4000) * 1e6)};
    quote_arguments(arguments, &options);
    if (!arguments->output.path)
        arguments->output.path = "report.html";
    arguments->open.objdump = option_value(arguments, "objdump");
    arguments->open.keep = PK_KEEP_TIMES | PK_KEEP_COUNTERS;
    keep_runs(arguments);

    pk_profile *profile = nullptr;
    pk_html_result result;
    pk_error *error = pk_profile_open(arguments->operands, &arguments->open, &profile);
    if (!error && compares)
        error = open_base_profile(arguments, &options.base);
    if (!error)
        error = pk_report_html(profile, &arguments->query, &options, &arguments->output, &result);
    if (!error)
        say_written(arguments->output.path, &result);
    pk_profile_destroy(options.base);
    pk_profile_destroy(profile);
    return !error && gate.failed ? STATUS_SLOWER : finish(error);
}

const struct command command_html = {
    .name = "html",
    .operands = "INPUT...",
    .summary = "one offline page: flame graph, callers, source and assembly",
    .details = "Writes report.html, or the file named by -o. It opens in any current browser with "
               "no network, and holds the source text and instructions of the sampled functions.",
    .example = "profkit html ./app gmon.out\n"
               "profkit html after.data --base before.data --notes why.md -o change.html",
    .unsupported_options =
        (const struct unsupported_options[]){
            UNSUPPORTED_BY,
            {"function top",
             "the page has every function; restrict it with --focus, --exclude or --max-size"},
            {"format", "the output is always HTML"},
            {},
        },
    .own_options = own_options,
    .run = run,
};
