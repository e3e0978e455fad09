#include "arguments.h"
#include "diagnostics.h"

static int run(struct arguments *arguments)
{
    bool series = option_value(arguments, "series"), markers = option_value(arguments, "markers");
    if (series && markers) {
        usage_error(arguments->command, "--series and --markers are two tables: give one of them");
        return STATUS_USAGE;
    }
    if (markers && option_value(arguments, "counter"))
        return usage_error(arguments->command,
                           "--counter selects counters, and --markers lists none");
    if (markers && arguments->query.cpu)
        return usage_error(arguments->command, "--cpu selects counters, and markers have no CPU");
    pk_counter_options options = {.part = series    ? PK_COUNTERS_SERIES
                                          : markers ? PK_COUNTERS_MARKERS
                                                    : PK_COUNTERS_SUMMARY,
                                  .counter = option_join_values(arguments, "counter"),
                                  .thread = arguments->query.thread,
                                  .top = arguments->query.top,
                                  .cpu = arguments->query.cpu};
    arguments->open.keep |= PK_KEEP_COUNTERS;
    arguments->open.only_counters = !options.thread;
    pk_profile *profile = nullptr;
    pk_error *error = pk_profile_open(arguments->operands, &arguments->open, &profile);
    if (!error)
        error = pk_report_counters(profile, &options, &arguments->output);
    pk_profile_destroy(profile);
    return finish(error);
}

const struct command command_counters = {
    .name = "counters",
    .operands = "INPUT...",
    .summary = "counters over time, and markers",
    .details = "Sums up each counter of a gator capture or a CSV log, with a sparkline, and lists "
               "the markers.",
    .example = "profkit counters capture.apc\n"
               "profkit counters capture.apc --series --counter Cycles --time 2:3 --format csv",
    .unsupported_options =
        (const struct unsupported_options[]){
            UNSUPPORTED_BY,
            UNSUPPORTED_RELATIVE,
            {"tag", "only samples have tags"},
            {"metric", "select counters with --counter"},
            {"inlines function focus exclude hide module",
             "counters and markers have no call stacks"},
            {},
        },
    .own_options =
        (const struct option_spec[]){
            {"series", nullptr, "list every value"},
            {"markers", nullptr, "list every marker"},
            {"counter", "RE", "only the counters that match"},
            {},
        },
    .run = run,
};
