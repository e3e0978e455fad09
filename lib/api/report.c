#include <profkit/report.h>

#include "flat_report.h"
#include "graph_report.h"
#include "info_query.h"
#include "query_views.h"
#include "report_runner.h"
#include <profkit/flat_profile.h>

/* Machine-readable formats have each function's file and line. */
static unsigned get_snapshot_flags(const struct page *page)
{
    return page_is_for_people(page) ? 0U : SNAPSHOT_LINES;
}

static pk_error *write_flat(const struct report_call *call)
{
    VIEW(view);
    struct flat flat;
    TRY(query_flat_profile(call->handle, call->query, get_snapshot_flags(call->page), &view,
                           &flat));
    flat_report(call->page, &view, &flat, call->query);
    return nullptr;
}

pk_error *pk_report_flat(pk_profile *profile, const pk_query *query, const pk_output *output)
{
    return run_report(profile, query, output, write_flat, nullptr);
}

static pk_error *write_graph(const struct report_call *call)
{
    VIEW(view);
    GRAPH(graph);
    TRY(query_call_graph(call->handle, call->query, get_snapshot_flags(call->page), &view, &graph));
    return graph_report(call->page, &graph, call->query);
}

pk_error *pk_report_graph(pk_profile *profile, const pk_query *query, const pk_output *output)
{
    return run_report(profile, query, output, write_graph, nullptr);
}

static pk_error *write_info(const struct report_call *call)
{
    PROFILE_HANDLE(handle);
    TRY(profile_handle_open(call->argument, &handle));
    INFO_QUERY(state);
    TRY(info_query_init(&state, handle, call->query));
    info_report(call->page, &state.info);
    return check_report_inputs(call->page, handle);
}

pk_error *pk_report_info(const char *const *inputs, const pk_open_options *options,
                         const pk_query *query, const pk_output *output)
{
    struct open_request request = {inputs, options,
                                   DIMENSION_STACKS | DIMENSION_CALLERS | DIMENSION_THREADS |
                                       DIMENSION_ADDRESSES | DIMENSION_COUNTERS |
                                       (query ? query_get_dimensions(query) & DIMENSION_TAGS : 0U),
                                   .allows_binary_mismatch = true};
    return run_standalone_report(options, query, output, write_info, &request);
}

pk_error *pk_profile_rows(pk_profile *profile, const pk_query *query,
                          bool (*visit)(void *context, const pk_row *row), void *context)
{
    pk_flat_profile *flat;
    TRY(pk_flat_profile_create(profile, query, PK_WITH_SOURCE_LOCATIONS, &flat));
    for (size_t i = 0; i < pk_flat_profile_get_row_count(flat); i++) {
        const pk_flat_row *values = pk_flat_profile_get_row(flat, i);
        const pk_row_key *key = values->key;
        const pk_row row = {.function = key->function,
                            .module = key->module,
                            .file = key->file,
                            .line = key->line,
                            .address = key->address,
                            .name = key->name,
                            .number = key->number,
                            .self = values->self,
                            .total = values->total,
                            .unit = pk_flat_profile_get_summary(flat)->unit,
                            .calls = values->calls};
        if (!visit(context, &row))
            break;
    }
    pk_flat_profile_destroy(flat);
    return nullptr;
}
