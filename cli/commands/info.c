#include "arguments.h"
#include "diagnostics.h"

static int run(struct arguments *arguments)
{
    return finish(pk_report_info(arguments->operands, &arguments->open, &arguments->query,
                                 &arguments->output));
}

const struct command command_info = {
    .name = "info",
    .operands = "INPUT...",
    .summary = "what a capture holds, which symbols were found, and what to fix",
    .details = "Lists the captures and their metrics. For each module it gives its share, the file "
               "that was used or why each was rejected, and what would add names, lines or source.",
    .example = "profkit info cpu.prof --symbols ~/MyApp",
    .unsupported_options =
        (const struct unsupported_options[]){
            UNSUPPORTED_BY,
            {"function inlines hide", "it reports on modules, not on functions"},
            {},
        },
    .run = run,
};
