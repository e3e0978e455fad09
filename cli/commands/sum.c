#include "arguments.h"
#include "diagnostics.h"

static int run(struct arguments *arguments)
{
    const char *path = arguments->output.path ? arguments->output.path : "gmon.sum";
    pk_merge_result result;
    int status = finish(pk_sum(path, arguments->operands, &arguments->open, &result));
    if (status == STATUS_DONE)
        say("added up %zu run%s in %s", result.runs, result.runs == 1 ? "" : "s", path);
    return status;
}

const struct command command_sum = {
    .name = "sum",
    .operands = "INPUT...",
    .summary = "add up gmon.out files without loss",
    .details =
        "Merges the gmon.out files of one build into gmon.sum, which GNU gprof reads too. It "
        "needs no executable, and the output may be among the inputs.",
    .example = "profkit sum runs/ -o gmon.sum",
    .unsupported_options =
        (const struct unsupported_options[]){
            {QUERY_OPTIONS " source format explain", "it writes a gmon.sum file, not a report"},
            {"symbols maps load-address offsets trust-symbols debuginfod demangle",
             "it reads no binaries"},
            {"lock-timeout", "it reads no stores"},
            {"where run time time-column counter-offset",
             "gmon.out files have no ids, labels, timestamps or counters"},
            {},
        },
    .run = run,
};
