#include "arguments.h"
#include "diagnostics.h"

static int run(struct arguments *arguments)
{
    pk_gate gate = {-1};
    if (!option_parse_percent(arguments, "fail-above", &gate.percent))
        return STATUS_USAGE;
    const pk_history_options options = {option_value(arguments, "group-by"),
                                        option_value(arguments, "series"),
                                        gate.percent >= 0 ? &gate : nullptr};
    if (!options.group_by || !*options.group_by)
        return usage_error(arguments->command,
                           "history needs --group-by KEY, the label whose values are its points");
    if (!arguments->operand_count)
        return usage_error(arguments->command, "history needs a store of labelled runs");
    pk_error *error = pk_report_history(arguments->operands, &arguments->open, &arguments->query,
                                        &options, &arguments->output);
    return !error && gate.failed ? STATUS_SLOWER : finish(error);
}

const struct command command_history = {
    .name = "history",
    .operands = "INPUT...",
    .summary = "the commits at which each function's cost changed",
    .details = "Groups the runs of a store by the values of a label, in the order in which each "
               "was first imported, and finds the steps in each function's self cost per run.",
    .example = "profkit history runs.db --group-by commit\n"
               "profkit history runs.db --group-by commit --fail-above 2 --format markdown",
    .unsupported_options =
        (const struct unsupported_options[]){
            {"by", "its rows are functions; --group-by KEY selects the label of its points"},
            UNSUPPORTED_RELATIVE,
            {"maps offsets time-column counter-offset",
             "only the runs of a store have labels; pass the option to 'profkit import'"},
            {},
        },
    .own_options =
        (const struct option_spec[]){
            {"group-by", "KEY", "the label whose values are the points; required"},
            {"series", nullptr, "list each function's cost at each point, and not the steps"},
            {"fail-above", "PERCENT",
             "exit with 3 if the newest point is slower by more than this share of the total"},
            {},
        },
    .run = run,
};
