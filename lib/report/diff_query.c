#include "diff_query.h"

#include "function_selection.h"
#include "line_matching.h"
#include "listing_loader.h"
#include "name_filter.h"
#include "query_views.h"

void diff_query_deinit(struct diff_query *diff)
{
    for (unsigned side = 0; side < SIDES; side++) {
        view_deinit(&diff->views[side]);
        listing_deinit(&diff->listings[side]);
    }
}

static pk_error *check_diff_options(const pk_diff_options *options)
{
    if ((unsigned)options->cost > PK_COST_TOTAL)
        return error_create(PK_ERROR_USAGE, "the query's 'diff.cost' is %d, which is not a pk_cost",
                            (int)options->cost);
    if (options->by != PK_BY_FUNCTION && options->by != PK_BY_LINE && options->by != PK_BY_MODULE)
        return error_create(
            PK_ERROR_USAGE,
            "the query's 'diff.by' is %d, and must be PK_BY_FUNCTION, PK_BY_LINE or "
            "PK_BY_MODULE",
            (int)options->by);
    return nullptr;
}

static pk_error *check_totals(const struct diff_query *diff, unsigned side)
{
    const struct view *view = &diff->views[side];
    if (view->totals == TOTALS_NONE && !view->inlines && view->whole != 0)
        return error_create(PK_ERROR_MISMATCH,
                            "--cost total needs callers, but the %s side records none for the "
                            "metric %s. Record call stacks (perf record -g), or use --cost self",
                            get_side_name(side), diff->query.metric);
    if (!view_has_arc_totals(view))
        return nullptr;
    if (diff->query.diff.by == PK_BY_MODULE)
        return error_create(PK_ERROR_MISMATCH,
                            "--cost total --by module needs call stacks, but the %s side has "
                            "caller-callee pairs. Use --by function, or --cost self",
                            get_side_name(side));
    return load_plan_check(&diff->handles[side]->recorded.plan, DIMENSION_RUN_ARCS);
}

pk_error *diff_query_init(struct diff_query *diff, struct arena *arena, pk_profile *base,
                          pk_profile *changed, const pk_query *query)
{
    TRY(check_diff_options(&query->diff));
    const bool is_total = query->diff.cost == PK_COST_TOTAL,
               is_by_line = query->diff.by == PK_BY_LINE;
    diff->query = create_function_query(query);
    diff->query.by = is_by_line ? PK_BY_LINE : PK_BY_FUNCTION;
    diff->unescaped_module = query->module;
    diff->handles[BASE] = base;
    diff->handles[NEW_SIDE] = changed;
    for (unsigned side = 0; side < SIDES; side++)
        TRY(profile_handle_prepare_cost_query(
            diff->handles[side], &diff->query,
            query_get_run_dimension(query) | (is_total ? DIMENSION_CALLERS : 0U),
            is_by_line ? SNAPSHOT_BINARIES : 0U, &diff->snapshots[side]));
    const struct profile *base_profile = snapshot_get_profile(diff->snapshots[BASE]);
    const struct profile *new_profile = snapshot_get_profile(diff->snapshots[NEW_SIDE]);
    TRY(choose_common_metric(base_profile, new_profile, query->metric, &diff->query.metric));
    diff->query.module = escape_module_literals(base_profile, new_profile, query->module, arena);
    for (unsigned side = 0; side < SIDES; side++) {
        TRY(view_init(&diff->views[side], &diff->snapshots[side]->names, &diff->query));
        TRY(is_total ? check_totals(diff, side) : nullptr);
    }
    return nullptr;
}

pk_error *diff_query_split_by_line(const struct diff_query *diff, struct matching *matching,
                                   struct code_listing listings[SIDES], struct arena *arena)
{
    const struct view *const views[SIDES] = {&diff->views[BASE], &diff->views[NEW_SIDE]};
    for (unsigned side = 0; side < SIDES; side++) {
        LISTING_LOADER(loader, diff->handles[side], diff->snapshots[side], &listings[side]);
        for (uint32_t row = 0; row < views[side]->rows.count; row++)
            if (matching->of_row[side][row] != NONE)
                listing_loader_add_source(&loader, views[side]->rows.at[row].file,
                                          views[side]->rows.at[row].function);
        TRY(listing_check_sources(&listings[side]));
    }
    matching_split_by_line(matching, views, listings, diff->query.diff.normalize, arena);
    return nullptr;
}

pk_error *diff_query_compute_costs(const struct diff_query *diff, const struct matching *matching,
                                   struct arena *arena, struct side_costs costs[SIDES])
{
    for (unsigned side = 0; side < SIDES; side++) {
        costs[side] = side_costs_build(&diff->views[side], matching->of_row[side],
                                       matching->items.count, arena);
        if (diff->query.diff.normalize)
            TRY(error_prefix(side_costs_enable_shares(&costs[side], arena), "the %s side",
                             get_side_name(side)));
    }
    return nullptr;
}

pk_error *diff_query_compare_self_costs(const struct diff_query *diff, struct arena *arena,
                                        struct comparison *comparison)
{
    const struct view *const views[SIDES] = {&diff->views[BASE], &diff->views[NEW_SIDE]};
    struct matching matching = match_functions_of_views(views, false, arena);
    struct side_costs costs[SIDES];
    TRY(diff_query_compute_costs(diff, &matching, arena, costs));
    comparison_build_from_costs(comparison, arena, costs, matching, nullptr);
    return nullptr;
}

/* Sets `is_selected[item]` if the query's `function` matches one of the item's rows. */
static pk_error *select_items(const struct diff_query *diff, const struct matching *matching,
                              bool *is_selected)
{
    for (unsigned side = 0; side < SIDES; side++) {
        const struct view *view = &diff->views[side];
        SCRATCH(scratch);
        bool *matches = nullptr;
        TRY(match_functions_and_clones(view->names, diff->query.function, &scratch, &matches));
        for (uint32_t row = 0; row < view->rows.count; row++)
            is_selected[matching->of_row[side][row]] |= matches[view->rows.at[row].function];
    }
    return nullptr;
}

pk_error *diff_query_compare(struct diff_query *diff, struct arena *arena, bool has_gate,
                             struct comparison *comparison)
{
    const pk_diff_options *options = &diff->query.diff;
    const struct view *const views[SIDES] = {&diff->views[BASE], &diff->views[NEW_SIDE]};
    const bool is_total = options->cost == PK_COST_TOTAL;
    /* A function's total includes the self cost of functions that are not selected. */
    const bool selects_items = diff->query.function && is_total && options->by != PK_BY_MODULE;
    TRY(comparison_check(views[BASE], views[NEW_SIDE], has_gate));
    for (unsigned side = 0; side < SIDES && !selects_items; side++)
        TRY(view_select_functions(&diff->views[side], &diff->query, true));
    struct matching matching = match_functions_of_views(views, is_total, arena);
    if (options->by == PK_BY_MODULE)
        matching_group_by_module(&matching, views, arena);
    else if (options->by == PK_BY_LINE)
        TRY(diff_query_split_by_line(diff, &matching, diff->listings, arena));
    struct side_costs costs[SIDES];
    TRY(diff_query_compute_costs(diff, &matching, arena, costs));
    for (unsigned side = 0; side < SIDES && is_total; side++)
        TRY(side_costs_compute_totals(&costs[side], &diff->query, matching.of_row[side], arena));
    bool *is_selected = selects_items ? NEW(arena, bool, matching.items.count) : nullptr;
    TRY(selects_items ? select_items(diff, &matching, is_selected) : nullptr);
    comparison_build_from_costs(comparison, arena, costs, matching, is_selected);
    comparison->options = *options;
    comparison->has_estimates =
        is_total && (view_has_estimates(views[BASE]) || view_has_estimates(views[NEW_SIDE]));
    if (diff->query.function && !comparison->changes.count)
        return error_create(
            PK_ERROR_MISMATCH, "--function %s matches no function with a %s cost on either side",
            quote_expressions(arena, diff->query.function), selects_items ? "total" : "self");
    return nullptr;
}

note_vec list_comparison_warnings(const struct view *view, pk_cost cost, struct arena *arena)
{
    note_vec warnings = {};
    if (cost == PK_COST_TOTAL && view_has_lower_bounds(view))
        VEC_PUSH(
            arena, warnings,
            {SEVERITY_WARNING, "some runs record no callers, so their totals are only self costs"});
    VEC_EACH (run, view->profile->runs)
        if (run->flags & RUN_IS_SUM)
            VEC_PUSH(arena, warnings,
                     {SEVERITY_WARNING,
                      JOIN(arena, profile_get_text(view->profile, run->path),
                           " is a sum, which counts as one run however many went into it")});
    return warnings;
}

void report_side_warnings(struct page *page, const struct diff_query *diff)
{
    for (unsigned side = 0; side < SIDES; side++) {
        struct heading heading = heading_build(&diff->views[side], &page->arena);
        note_vec notes =
            list_comparison_warnings(&diff->views[side], diff->query.diff.cost, &page->arena);
        if (heading.empty)
            VEC_PUSH(&page->arena, notes, {SEVERITY_WARNING, heading.empty});
        VEC_APPEND(&page->arena, notes, heading.notes.at, heading.notes.count);
        VEC_EACH (note, notes)
            if (note->severity >= SEVERITY_WARNING)
                page_warn(page, "%s: %s", side == BASE ? "base" : "new", note->text);
    }
}
