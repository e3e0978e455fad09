#include <profkit/call_paths.h>

#include "dot_report.h"
#include "flame_report.h"
#include "tree_report.h"

struct path_arguments {
    const pk_path_options *options; /* may be nullptr */
    pk_profile *base;
};

/* Copies the options of `call` to `*options`, with `default_percent` if they have no minimum. */
static pk_error *resolve_options(const struct report_call *call, double default_percent,
                                 pk_path_options *options)
{
    const struct path_arguments *arguments = call->argument;
    *options = arguments->options ? *arguments->options : (pk_path_options){};
    if (!options->has_minimum_percent)
        options->minimum_percent = default_percent;
    if (options->minimum_percent >= 0 && options->minimum_percent <= 100)
        return nullptr;
    return error_create(PK_ERROR_USAGE, "minimum_percent is %g, and must be from 0 to 100",
                        options->minimum_percent);
}

static pk_error *write_tree(const struct report_call *call)
{
    pk_path_options options;
    TRY(resolve_options(call, page_is_for_people(call->page) ? 0.5 : 0, &options));
    return write_tree_report(call, &options);
}

pk_error *pk_report_tree(pk_profile *profile, const pk_query *query, const pk_path_options *options,
                         const pk_output *output)
{
    return run_report(profile, query, output, write_tree, &(struct path_arguments){options});
}

static pk_error *write_flame_graph(const struct report_call *call)
{
    const struct path_arguments *arguments = call->argument;
    pk_path_options options;
    TRY(resolve_options(call, 0.02, &options));
    return write_flame_report(call, &options, arguments->base);
}

pk_error *pk_report_flame_graph(pk_profile *profile, pk_profile *base, const pk_query *query,
                                const pk_path_options *options, const pk_output *output)
{
    return run_report(profile, query, output, write_flame_graph,
                      &(struct path_arguments){options, base});
}

static pk_error *write_graph_dot(const struct report_call *call)
{
    pk_path_options options;
    TRY(resolve_options(call, 0.5, &options));
    return write_dot_report(call, options.minimum_percent);
}

pk_error *pk_report_graph_dot(pk_profile *profile, const pk_query *query,
                              const pk_path_options *options, const pk_output *output)
{
    return run_report(profile, query, output, write_graph_dot, &(struct path_arguments){options});
}
