#include <profkit/history.h>

#include "history_query.h"
#include "history_report.h"
#include "report_runner.h"

struct history_arguments {
    const char *const *inputs;
    const pk_open_options *open_options;
    const pk_history_options *options;
};

static pk_error *write_history(const struct report_call *call)
{
    const struct history_arguments *arguments = call->argument;
    const pk_history_options *options = arguments->options;
    if (!options || !options->group_by || !*options->group_by)
        return error_create(PK_ERROR_USAGE, "a history requires 'group_by', the key of a label");
    pk_gate *gate = options->gate;
    if (gate && !(gate->percent >= 0))
        return error_create(PK_ERROR_USAGE, "the gate's 'percent' is %g, and must be at least 0",
                            gate->percent);
    struct page *page = call->page;
    HISTORY_QUERY(result);
    TRY(history_query_init(&result, page,
                           &(struct history_request){arguments->inputs, arguments->open_options,
                                                     options->group_by, options->series, gate},
                           call->query));
    struct history_steps steps = {};
    if (gate || !options->series)
        steps = find_history_steps(&result.history.costs, gate ? gate->percent : -1, page->jobs,
                                   &page->arena);
    if (gate)
        gate->failed = steps.gate_status == GATE_FAILED;
    (options->series ? write_history_series : write_history_report)(page, &result.history, &steps,
                                                                    call->query->top);
    return nullptr;
}

pk_error *pk_report_history(const char *const *inputs, const pk_open_options *options,
                            const pk_query *query, const pk_history_options *history,
                            const pk_output *output)
{
    return run_standalone_report(options, query, output, write_history,
                                 &(struct history_arguments){inputs, options, history});
}
