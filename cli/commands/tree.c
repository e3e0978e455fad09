#include "path_options.h"

static int run(struct arguments *arguments)
{
    arguments->open.only_query = &arguments->query;
    return run_path_report_command(arguments, pk_report_tree);
}

const struct command command_tree = {
    .name = "tree",
    .operands = "INPUT...",
    .summary = "the call paths and their costs: a call tree",
    .details =
        "Lists each call path with its total, costliest first. With --function, it lists the "
        "paths to and from the matching functions. In tsv, csv and json there is a row for "
        "each node, in preorder.",
    .example = "profkit tree perf.data\n"
               "profkit tree perf.data --invert --min-percent 2\n"
               "profkit tree ./app gmon.out --function '^render$'",
    .unsupported_options = (const struct unsupported_options[]){UNSUPPORTED_BY, {}},
    .own_options =
        (const struct option_spec[]){
            INVERT_OPTION,
            {"min-percent", "P",
             "omit the paths below P%; the default is 0.5 in text and markdown"},
            MAX_DEPTH_OPTION,
            {}},
    .run = run,
};
