#include "arguments.h"
#include "diagnostics.h"
#include "options.h"

static int run(struct arguments *arguments)
{
    if (arguments->operand_count < 2)
        return usage_error(arguments->command, "label needs a store and at least one KEY=VALUE");
    size_t run_count;
    const char *store = arguments->operands[0];
    int status =
        finish(pk_label_runs(store, arguments->operands + 1, &arguments->open, &run_count));
    if (status == STATUS_DONE)
        say("labelled %zu run%s in %s", run_count, run_count == 1 ? "" : "s", store);
    return status;
}

const struct command command_label = {
    .name = "label",
    .operands = "STORE KEY=VALUE...",
    .summary = "set or remove the labels of stored runs",
    .details = "Sets labels on the runs that --where and --run select. KEY= removes a label.",
    .example = "profkit label runs.db version=1.3 draft= --where commit=5f2c",
    .unsupported_options = store_edit_unsupported_options,
    .run = run,
};
