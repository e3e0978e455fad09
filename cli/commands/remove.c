#include "arguments.h"
#include "diagnostics.h"
#include "options.h"

static int run(struct arguments *arguments)
{
    if (arguments->operand_count != 1)
        return usage_error(arguments->command, "remove takes one operand, the store");
    size_t run_count;
    const char *store = arguments->operands[0];
    int status = finish(pk_remove_runs(store, &arguments->open, &run_count));
    if (status == STATUS_DONE)
        say("removed %zu run%s from %s", run_count, run_count == 1 ? "" : "s", store);
    return status;
}

const struct command command_remove = {
    .name = "remove",
    .operands = "STORE",
    .summary = "delete runs from a store",
    .details = "Deletes the runs that --where and --run select, and every name, path and source "
               "file that only they use. The other runs keep their ids.",
    .example = "profkit remove runs.db --run 17\nprofkit remove runs.db --where branch=wip",
    .unsupported_options = store_edit_unsupported_options,
    .run = run,
};
