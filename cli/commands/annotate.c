#include "arguments.h"
#include "diagnostics.h"
#include "report_command.h"

static int run(struct arguments *arguments)
{
    arguments->open.objdump = option_value(arguments, "objdump");
    if (arguments->open.objdump && !option_value(arguments, "asm"))
        return usage_error(arguments->command, "annotate runs --objdump only with --asm");
    arguments->query.by = PK_BY_LINE;
    arguments->open.only_query = &arguments->query;
    return run_report_command(arguments, option_value(arguments, "asm") ? pk_report_assembly
                                                                        : pk_report_source);
}

const struct command command_annotate = {
    .name = "annotate",
    .operands = "INPUT...",
    .summary = "source, and instructions, with cost in the margin",
    .details = "Shows the source of each function that has a cost, hottest first, with self cost, "
               "total cost and calls beside each line. The binaries must have been built with -g.",
    .example = "profkit annotate ./app gmon.out --top 3\n"
               "profkit annotate perf.data --function render --asm --source ~/src/app",
    .unsupported_options =
        (const struct unsupported_options[]){
            UNSUPPORTED_BY,
            {},
        },
    .own_options =
        (const struct option_spec[]){
            {"asm", nullptr, "show instructions too"},
            {"objdump", "PROGRAM",
             "with --asm, disassemble what capstone cannot with this objdump"},
            {}},
    .run = run,
};
