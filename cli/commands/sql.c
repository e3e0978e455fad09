#include "arguments.h"
#include "diagnostics.h"

static int run(struct arguments *arguments)
{
    if (!arguments->operand_count)
        return usage_error(arguments->command, "sql needs a query");
    return finish(pk_sql(arguments->operands[0], arguments->operands + 1, &arguments->open,
                         &arguments->output));
}

const struct command command_sql = {
    .name = "sql",
    .operands = "QUERY INPUT...",
    .summary = "query a store, or captures, with SQL",
    .details = "Runs a read-only SQLite query. The views are flat, arcs, runs, labels, costs, "
               "run_costs, samples, stacks, functions, modules, metrics, counters and markers.",
    .example = "profkit sql 'SELECT function, self FROM flat LIMIT 5' runs.db",
    .unsupported_options =
        (const struct unsupported_options[]){
            {QUERY_OPTIONS, "select, group and limit rows in QUERY"},
            {"explain", "QUERY defines the columns"},
            {},
        },
    .run = run,
};
