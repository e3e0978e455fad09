#include "diagnostics.h"
#include "path_options.h"
#include "report_command.h"
#include <string.h>

static int run(struct arguments *arguments)
{
    arguments->open.only_query = &arguments->query;
    const char *format = option_value(arguments, "format");
    if (format && strcmp(format, arguments->command->own_format) == 0)
        return run_path_report_command(arguments, pk_report_graph_dot);
    if (option_value(arguments, "min-percent"))
        return usage_error(arguments->command, "--min-percent requires --format dot");
    return run_report_command(arguments, pk_report_graph);
}

const struct command command_graph = {
    .name = "graph",
    .operands = "INPUT...",
    .summary = "callers and callees: a call graph",
    .details = "Gives each function an entry, with its callers above it and its callees below. In "
               "tsv, csv and json there is a row for each pair of functions. --format dot writes "
               "the costliest part for Graphviz.",
    .example = "profkit graph ./app gmon.out\n"
               "profkit graph cpu.pprof --symbols ~/MyApp --function render\n"
               "profkit graph perf.data --format dot -o graph.dot",
    .unsupported_options =
        (const struct unsupported_options[]){
            UNSUPPORTED_BY,
            {},
        },
    .own_options =
        (const struct option_spec[]){
            {"min-percent", "P",
             "with --format dot: omit the functions below P%; the default is 0.5"},
            {}},
    .own_format = "dot",
    .run = run,
};
