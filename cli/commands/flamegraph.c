#include "base_profile.h"
#include "diagnostics.h"
#include "options.h"
#include "path_options.h"
#include <unistd.h>

static int run(struct arguments *arguments)
{
    pk_path_options options;
    if (!read_path_options(arguments, &options) || !check_base_options(arguments))
        return STATUS_USAGE;
    const bool has_base = option_value(arguments, "base");
    if (has_base)
        keep_runs(arguments);
    arguments->open.only_query = &arguments->query;
    const bool uses_default_path = !arguments->output.path && isatty(STDOUT_FILENO);
    if (uses_default_path)
        arguments->open.output = arguments->output.path = "flame.svg";

    pk_profile *profile = nullptr, *base = nullptr;
    pk_error *error = pk_profile_open(arguments->operands, &arguments->open, &profile);
    if (!error && has_base)
        error = open_base_profile(arguments, &base);
    if (!error)
        error =
            pk_report_flame_graph(profile, base, &arguments->query, &options, &arguments->output);
    if (!error && uses_default_path)
        say("wrote %s", arguments->output.path);
    pk_profile_destroy(base);
    pk_profile_destroy(profile);
    return finish(error);
}

const struct command command_flamegraph = {
    .name = "flamegraph",
    .operands = "INPUT...",
    .summary = "a flame graph as one SVG file",
    .details =
        "Writes to the file named by -o, or else to standard output; on a terminal, to "
        "flame.svg. A browser adds zoom and search. Colors show modules or, with --base, the "
        "changes of self cost that exceed the noise. With --function, the matching functions "
        "are the roots.",
    .example = "profkit flamegraph perf.data -o flame.svg\n"
               "profkit flamegraph after/ --base before/ -o change.svg",
    .unsupported_options =
        (const struct unsupported_options[]){
            UNSUPPORTED_BY,
            {"format explain", "the output is always SVG"},
            {},
        },
    .own_options =
        (const struct option_spec[]){
            INVERT_OPTION,
            {"min-percent", "P", "omit the frames below P% of the width; the default is 0.02"},
            MAX_DEPTH_OPTION,
            BASE_OPTIONS,
            {}},
    .run = run,
};
