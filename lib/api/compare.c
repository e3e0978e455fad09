#include <profkit/compare.h>

#include "binary_loader.h"
#include "diff_blame.h"
#include "diff_report.h"
#include "query_views.h"
#include "report_runner.h"
#include "runs_report.h"

static pk_error *write_runs(const struct report_call *call)
{
    VIEW(view);
    TRY(query_run_view(call->handle, call->query, &view));
    runs_report(call->page, &view, call->query->top);
    return nullptr;
}

pk_error *pk_report_runs(pk_profile *profile, const pk_query *query, const pk_output *output)
{
    return run_report(profile, query, output, write_runs, nullptr);
}

struct diff_arguments {
    pk_profile *base;
    pk_gate *gate;
};

static pk_error *write_diff(const struct report_call *call)
{
    const struct diff_arguments *arguments = call->argument;
    struct page *page = call->page;
    DIFF_QUERY(diff);
    TRY(diff_query_init(&diff, &page->arena, arguments->base, call->handle, call->query));
    report_side_warnings(page, &diff);
    struct comparison comparison;
    TRY(diff_query_compare(&diff, &page->arena, arguments->gate, &comparison));
    struct blame_list blame = {};
    if (page_is_for_people(page))
        TRY(diff_query_find_blame(&diff, &comparison, &page->arena, &blame));
    if (blame.warning)
        page_warn(page, "%s", blame.warning);
    for (unsigned side = 0; side < SIDES; side++)
        TRY(check_report_sources(page, &diff.listings[side]));
    enum gate_status status =
        write_diff_report(page, &comparison, &blame,
                          arguments->gate ? arguments->gate->percent : -1, call->query->top);
    if (arguments->gate)
        arguments->gate->failed = status == GATE_FAILED;
    return check_report_inputs(page, arguments->base);
}

pk_error *pk_report_diff(pk_profile *base, pk_profile *changed, const pk_query *query,
                         const pk_output *output, pk_gate *gate)
{
    return run_report(changed, query, output, write_diff, &(struct diff_arguments){base, gate});
}

bool pk_is_binary(const char *path)
{
    return is_binary_file(path);
}
