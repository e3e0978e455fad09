#include "arguments.h"
#include "diagnostics.h"

enum { TARGETS_MAX = 16 };

static int run(struct arguments *arguments)
{
    const char *names[TARGETS_MAX] = {};
    for (size_t i = 0; pk_convert_target(i); i++)
        names[i] = pk_convert_target(i)->name;
    int chosen = -1;
    if (!option_choice(arguments, "to", names, &chosen))
        return STATUS_USAGE;
    if (chosen < 0)
        return usage_error(arguments->command, "convert needs --to FORMAT");
    const pk_target *target = pk_convert_target((size_t)chosen);
    if (target->is_binary && arguments->output.width)
        return usage_error(arguments->command, "%s is not text: give -o FILE, or a pipe",
                           target->name);

    pk_profile *profile = nullptr;
    arguments->open.keep = target->keep;
    arguments->query.by = target->by;
    arguments->open.only_query = target->has_threads ? nullptr : &arguments->query;
    pk_error *error = pk_profile_open(arguments->operands, &arguments->open, &profile);
    if (!error)
        error = pk_convert(profile, target->name, &arguments->query, &arguments->output);
    pk_profile_destroy(profile);
    return finish(error);
}

const struct command command_convert = {
    .name = "convert",
    .operands = "INPUT... --to FORMAT",
    .summary = "write a profile for pprof, a flame graph or another tool",
    .details = "Merges the inputs, names their code, and writes what the filters keep in another "
               "tool's format.",
    .example = "profkit convert cpu.prof --symbols build --to pprof -o cpu.pb.gz\n"
               "profkit convert perf.data --to folded --metric samples | flamegraph.pl > flame.svg",
    .unsupported_options =
        (const struct unsupported_options[]){
            UNSUPPORTED_BY,
            UNSUPPORTED_RELATIVE,
            {"function top", "it writes stacks, not rows; select them with --focus or --exclude"},
            {"format", "choose the output format with --to"},
            {"explain", "the output is for another program"},
            {},
        },
    .own_options =
        (const struct option_spec[]){
            {"to", "FORMAT", "pprof, callgrind, folded, speedscope or gmon"}, {}},
    .run = run,
};
