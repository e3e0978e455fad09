#include "arguments.h"
#include "options.h"
#include "report_command.h"

static int run(struct arguments *arguments)
{
    arguments->open.only_query = &arguments->query;
    arguments->open.only_function_costs = true;
    keep_runs(arguments);
    return run_report_command(arguments, pk_report_runs);
}

const struct command command_runs = {
    .name = "runs",
    .operands = "INPUT...",
    .summary = "a row for each run, with outliers marked",
    .details =
        "Lists each run with its labels, total and top function, and marks those whose total or "
        "whose shape is unlike the others. With --top, the outliers and the costliest come first.",
    .example = "profkit runs ./solver ranks/ --top 10",
    .unsupported_options =
        (const struct unsupported_options[]){
            UNSUPPORTED_BY,
            UNSUPPORTED_RELATIVE,
            {},
        },
    .run = run,
};
