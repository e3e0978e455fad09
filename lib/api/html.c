#include <profkit/html.h>

#include "html_report.h"

struct html_arguments {
    const pk_html_options *options;
    pk_html_result *result;
};

static pk_error *write_html(const struct report_call *call)
{
    const struct html_arguments *arguments = call->argument;
    return html_report_write(call, arguments->options, arguments->result);
}

pk_error *pk_report_html(pk_profile *profile, const pk_query *query, const pk_html_options *options,
                         const pk_output *output, pk_html_result *result)
{
    static const pk_html_options default_options = {};
    pk_html_result unused_result;
    struct html_arguments arguments = {options ? options : &default_options,
                                       result ? result : &unused_result};
    *arguments.result = (pk_html_result){};
    return run_report(profile, query, output, write_html, &arguments);
}
