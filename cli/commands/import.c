#include "arguments.h"
#include "diagnostics.h"

static int run(struct arguments *arguments)
{
    if (!arguments->operand_count)
        return usage_error(arguments->command, "import needs the name of a store");
    const char *store = arguments->operands[0];
    arguments->open.embed = option_value(arguments, "embed");
    if (option_value(arguments, "source") && !arguments->open.embed)
        return usage_error(arguments->command, "import reads --source only with --embed");
    arguments->open.objdump = option_value(arguments, "objdump");
    if (arguments->open.objdump && !arguments->open.embed)
        return usage_error(arguments->command, "import runs --objdump only with --embed");
    pk_merge_result result;
    int status = finish(pk_import(store, arguments->operands + 1, option_list(arguments, "label"),
                                  &arguments->open, &result));
    if (status != STATUS_DONE)
        return status;
    const bool has_captures = result.runs || result.skipped;
    if (has_captures)
        say("imported %zu run%s into %s", result.runs, result.runs == 1 ? "" : "s", store);
    if (!has_captures || result.resolved)
        say("resolved the symbols of %zu stored run%s in %s", result.resolved,
            result.resolved == 1 ? "" : "s", store);
    return status;
}

const struct command command_import = {
    .name = "import",
    .operands = "STORE INPUT...",
    .summary = "keep runs in a SQLite store",
    .details =
        "Adds runs, with their symbols and lines, to STORE, creating it if need be. The store "
        "is then an input to every command. A file that is in it already is skipped.",
    .example = "profkit import runs.db ./app gmon.out --label version=1.2",
    .unsupported_options =
        (const struct unsupported_options[]){
            {QUERY_OPTIONS " format output explain",
             "it stores runs and writes no report; pass the option to a report on the store"},
            {},
        },
    .own_options =
        (const struct option_spec[]){
            {"label", "KEY=VALUE", "label these runs; repeatable"},
            {"embed", nullptr, "also store the source and instructions of the sampled functions"},
            {"objdump", "PROGRAM",
             "with --embed, disassemble what capstone cannot with this objdump"},
            {}},
    .run = run,
};
