#include <profkit/gprof.h>

#include "gprof_report.h"
#include "report_runner.h"

static pk_error *write_gprof(const struct report_call *call)
{
    return gprof_report_write(call->page, call->argument);
}

pk_error *pk_gprof(const char *const *inputs, const pk_gprof_options *gprof,
                   const pk_open_options *options, const pk_output *output)
{
    pk_output plain_output = {.path = output ? output->path : nullptr,
                              .stream = output ? output->stream : nullptr,
                              .explain = !gprof->brief};
    return run_standalone_report(options, nullptr, &plain_output, write_gprof,
                                 &(struct gprof_call){inputs, gprof, options});
}
