#include <profkit/counters.h>

#include "counters_report.h"
#include "cpu_filter.h"
#include "report_runner.h"

static pk_error *write_counters(const struct report_call *call)
{
    const pk_counter_options *options = call->argument;
    const struct profile *profile = &call->handle->bound.profile;
    /* A thread's name is known from its samples. */
    unsigned thread_dimensions = options->thread ? DIMENSION_STACKS | DIMENSION_THREADS : 0U;
    TRY(load_plan_check(&profile->plan, DIMENSION_COUNTERS | thread_dimensions));
    TRY(options->cpu ? check_counter_cpus(profile) : nullptr);
    TRY(select_cpu_counters(&profile, options->cpu, &call->page->arena));
    return counters_report(call->page, profile, options);
}

pk_error *pk_report_counters(pk_profile *profile, const pk_counter_options *options,
                             const pk_output *output)
{
    static const pk_counter_options default_options = {};
    return run_report(profile, nullptr, output, write_counters,
                      options ? options : &default_options);
}
