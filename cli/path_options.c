#include "path_options.h"

#include "diagnostics.h"
#include <stdint.h>

bool read_path_options(const struct arguments *arguments, pk_path_options *options)
{
    *options = (pk_path_options){.inverted = option_value(arguments, "invert"),
                                 .has_minimum_percent = option_value(arguments, "min-percent")};
    uint64_t max_depth = 0;
    if (!option_parse_percent(arguments, "min-percent", &options->minimum_percent) ||
        !option_parse_integer(arguments, "max-depth", 0, INT32_MAX, &max_depth))
        return false;
    options->level_limit = option_value(arguments, "max-depth") ? (size_t)max_depth + 1 : 0;
    if (options->minimum_percent <= 100)
        return true;
    usage_error(arguments->command, "--min-percent takes at most 100, not '%s'",
                option_value(arguments, "min-percent"));
    return false;
}

int run_path_report_command(struct arguments *arguments,
                            pk_error *(*report)(pk_profile *, const pk_query *,
                                                const pk_path_options *, const pk_output *))
{
    pk_path_options options;
    if (!read_path_options(arguments, &options))
        return STATUS_USAGE;
    pk_profile *profile = nullptr;
    pk_error *error = pk_profile_open(arguments->operands, &arguments->open, &profile);
    if (!error)
        error = report(profile, &arguments->query, &options, &arguments->output);
    pk_profile_destroy(profile);
    return finish(error);
}
