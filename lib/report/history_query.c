#include "history_query.h"

#include "diff_query.h"
#include "pattern.h"
#include "query_views.h"
#include "report_runner.h"

void history_query_deinit(struct history_query *result)
{
    view_deinit(&result->view);
    profile_handle_destroy(result->handle);
    *result = (struct history_query){};
}

static pk_error *open_view(struct history_query *result, const struct history_request *request,
                           const pk_query *query)
{
    pk_open_options options = request->options ? *request->options : (pk_open_options){};
    options.only_query = query;
    options.only_counters = false;
    options.only_function_costs = !request->needs_totals;
    options.keep =
        request->needs_totals || query_selects_calls(query) || query_has_stack_filter(query)
            ? PK_KEEP_CALLS
            : PK_KEEP_RUNS;
    TRY(profile_handle_open(
        &(struct open_request){request->inputs, &options,
                               .run_metric = query->metric ? query->metric : ""},
        &result->handle));
    struct snapshot *snapshot;
    TRY(profile_handle_prepare_cost_query(result->handle, query, query_get_run_dimension(query), 0,
                                          &snapshot));
    return view_init(&result->view, &snapshot->names, query);
}

/* Runs with and without a sampling rate have their sample counts as the common default. */
static bool has_other_default_metric(const struct view *view)
{
    VEC_EACH (run, view->profile->runs)
        if (run->store_id >= 0 && run->default_metric != NONE &&
            run->default_metric != view->metric)
            return true;
    return false;
}

struct run_flags_context {
    const struct run *runs;
    const bool *flags;
};

static bool is_run_flagged(const struct run *run, const void *argument)
{
    const struct run_flags_context *context = argument;
    return context->flags[run - context->runs];
}

static void warn_of_omitted_runs(struct page *page, const struct profile *profile,
                                 const bool *is_omitted, const char *reason)
{
    uint32_t count;
    const char *runs = profile_list_runs(profile, is_run_flagged,
                                         &(struct run_flags_context){profile->runs.at, is_omitted},
                                         &page->arena, &count);
    if (count)
        page_warn(page, "left out %" PRIu32 " run%s %s: %s", count, plural(count), reason, runs);
}

static const char *describe_symbol_mismatch(const struct history *history, uint32_t point,
                                            struct arena *arena)
{
    const bool is_later = history->unresolved_shares[point] > history->unresolved_shares[point - 1];
    const struct history_points *points = &history->points;
    return arena_printf(arena,
                        "%s=%s is mostly unresolved and %s=%s is not, so their functions cannot be "
                        "matched. Give its binaries with --symbols",
                        points->key, points->values.at[point - !is_later], points->key,
                        points->values.at[point - is_later]);
}

static void report_warnings(struct page *page, const struct history *history)
{
    struct arena *arena = &page->arena;
    const struct view *view = &history->unselected_view;
    const struct heading heading = heading_build(view, arena);
    note_vec notes = list_comparison_warnings(view, PK_COST_SELF, arena);
    VEC_APPEND(arena, notes, heading.notes.at, heading.notes.count);
    VEC_EACH (note, notes)
        if (note->severity >= SEVERITY_WARNING)
            page_warn(page, "%s", note->text);
    if (heading.empty)
        page_warn(page, "%s", heading.empty);
    warn_of_omitted_runs(page, view->profile, history->points.is_unlabelled,
                         JOIN(arena, "without the label '", history->points.key, "'"));
    warn_of_omitted_runs(page, view->profile, history->points.is_empty,
                         JOIN(arena, "that measured no ", history->metric));
    for (uint32_t point = history->costs.point_count; point--;)
        if (history_has_symbol_mismatch(history, point)) {
            page_warn(page, "%s", describe_symbol_mismatch(history, point, arena));
            break;
        }
}

static pk_error *check_gate_inputs(const struct history *history, struct arena *arena)
{
    const struct history_points *points = &history->points;
    const uint32_t newest = points->values.count - 1;
    if (points->empty_newest_value)
        return error_create(PK_ERROR_MISMATCH,
                            "the runs of %s=%s measured no %s, so the gate cannot be evaluated. "
                            "Check that the program ran",
                            points->key, points->empty_newest_value, history->metric);
    if (history_has_symbol_mismatch(history, newest) &&
        history->unresolved_shares[newest] > history->unresolved_shares[newest - 1])
        return error_create(PK_ERROR_MISMATCH, "the gate cannot be evaluated: %s",
                            describe_symbol_mismatch(history, newest, arena));
    return nullptr;
}

pk_error *history_query_init(struct history_query *result, struct page *page,
                             const struct history_request *request, const pk_query *query)
{
    pk_query function_query = create_function_query(query);
    TRY(open_view(result, request, &function_query));
    if (!query->metric && has_other_default_metric(&result->view)) {
        function_query.metric = arena_strdup(
            &page->arena, profile_get_text(result->view.profile, view_metric(&result->view)->name));
        history_query_deinit(result);
        TRY(open_view(result, request, &function_query));
    }
    const struct history *history = &result->history;
    TRY(history_build(&result->history, &page->arena, &result->view, &function_query,
                      request->key));
    if (query->function && !request->needs_totals && !history->functions.self_item_count)
        return error_create(PK_ERROR_MISMATCH,
                            "--function %s matches no function with a self cost at any point",
                            quote_expressions(&page->arena, query->function));
    if (request->has_gate)
        TRY(check_gate_inputs(history, &page->arena));
    report_warnings(page, history);
    return check_report_inputs(page, result->handle);
}
