#include "arguments.h"
#include "options.h"
#include "report_command.h"

static int run(struct arguments *arguments)
{
    static const char *const sort_keys[] = {"self", "total", "calls", "name", nullptr};
    int sort_key = PK_SORT_SELF;
    if (!option_choice(arguments, "sort", sort_keys, &sort_key))
        return STATUS_USAGE;
    arguments->query.sort = (pk_sort)sort_key;
    arguments->open.only_query = &arguments->query;
    arguments->open.only_function_costs = true;
    arguments->query.spread = option_value(arguments, "spread");
    if (arguments->query.spread)
        keep_runs(arguments);
    return run_report_command(arguments, pk_report_flat);
}

const struct command command_flat = {
    .name = "flat",
    .operands = "INPUT...",
    .summary = "where the time went: a flat profile",
    .details = "Lists each function, or line, file, module or thread, with its own cost, its total "
               "with all that it calls, and its calls. Several captures are merged.",
    .example = "profkit flat ./app gmon.out\n"
               "profkit flat perf.data --symbols build --by line --top 20",
    .own_options =
        (const struct option_spec[]){
            {"sort", "KEY", "order the rows by self (the default), total, calls or name"},
            {"spread", nullptr, "add the least, median and most over the runs, and the imbalance"},
            {}},
    .run = run,
};
