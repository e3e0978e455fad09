#include "diff_blame.h"

#include "report_runner.h"

enum { BLAMED_FUNCTIONS_MAX = 3, BLAMED_LINES_MAX = 3 };
/* A line within noise is listed if it has this fraction of its function's increase. */
static constexpr double LINE_FRACTION_MIN = 0.25;
/* A shared function may be within noise although its cost under one caller is not. The callers are
 * tested if its increase is at least this fraction of the base's total. */
static constexpr double SUSPECT_FRACTION_MIN = 0.05;

struct blame_sources {
    pk_profile *handles[SIDES];
    pk_profile *reopened[SIDES];
};

static void blame_sources_deinit(struct blame_sources *sources)
{
    for (unsigned side = 0; side < SIDES; side++)
        profile_handle_destroy(sources->reopened[side]);
}

static bool retains_all(const pk_profile *handle, unsigned dimensions)
{
    return (handle->recorded.plan.dimensions & dimensions) == dimensions;
}

static unsigned get_path_dimensions(const struct view *view)
{
    return DIMENSION_CALLERS | (view_has_arc_totals(view) ? DIMENSION_RUN_ARCS : 0U);
}

static pk_error *reopen_sides(const struct diff_query *diff, struct blame_sources *sources,
                              struct arena *arena, struct blame_list *list)
{
    const pk_diff_options *options = &diff->query.diff;
    for (unsigned side = 0; side < SIDES; side++) {
        sources->handles[side] = diff->handles[side];
        if (!options->reopen ||
            retains_all(diff->handles[side],
                        get_path_dimensions(&diff->views[side]) | DIMENSION_ADDRESSES))
            continue;
        SCOPED_ERROR(error) =
            options->reopen(options->reopen_context, side == BASE ? PK_SIDE_BASE : PK_SIDE_CHANGED,
                            &sources->reopened[side]);
        if (error == error_out_of_memory())
            return error_take(&error);
        if (error)
            list->warning = arena_printf(
                arena, "cannot reopen the %s side for the call paths and lines that grew: %s",
                get_side_name(side), pk_error_message(error));
        else if (sources->reopened[side])
            sources->handles[side] = sources->reopened[side];
    }
    return nullptr;
}

static bool have_same_text(const struct profile *first, string_id first_id,
                           const struct profile *second, string_id second_id)
{
    return strcmp(profile_get_text(first, first_id), profile_get_text(second, second_id)) == 0;
}

/* Maps the rows of `detail`, which may be of another load of the same inputs, to the blamed
 * functions. Matching again could give other items, since it depends on the set of functions. */
static uint32_t *map_rows_to_blame(const struct view *detail, const struct view *original,
                                   const uint32_t *change_of_row,
                                   const struct comparison *comparison,
                                   const struct blame_list *list, struct arena *arena)
{
    const struct profile *source = original->profile, *target = detail->profile;
    SCRATCH(scratch);
    uint32_t *blame_of_change = arena_indexes(&scratch, comparison->changes.count);
    for (uint32_t i = 0; i < list->functions.count; i++)
        blame_of_change[list->functions.at[i].change - comparison->changes.at] = i;
    uint32_t *blame_of_function = arena_indexes(&scratch, target->functions.count);
    for (uint32_t row = 0; row < original->rows.count; row++) {
        if (change_of_row[row] == NONE || blame_of_change[change_of_row[row]] == NONE)
            continue;
        const struct function *blamed = &source->functions.at[original->rows.at[row].function];
        VEC_EACH (function, target->functions)
            if (function->instance == blamed->instance &&
                have_same_text(source, blamed->name, target, function->name) &&
                have_same_text(source, blamed->scope, target, function->scope) &&
                have_same_text(source, blamed->module, target, function->module))
                blame_of_function[function - target->functions.at] =
                    blame_of_change[change_of_row[row]];
    }
    uint32_t *blame_of_row = NEW(arena, uint32_t, detail->rows.count);
    for (uint32_t row = 0; row < detail->rows.count; row++)
        blame_of_row[row] = blame_of_function[detail->rows.at[row].function];
    return blame_of_row;
}

/* A query on the self costs of the blamed functions. */
static pk_error *init_detail_query(struct diff_query *detail, struct matching *matching,
                                   const struct diff_query *diff, pk_profile *const handles[SIDES],
                                   pk_group by, const struct comparison *comparison,
                                   const struct blame_list *list, struct arena *arena)
{
    pk_query query = diff->query;
    query.module = diff->unescaped_module;
    query.diff = (pk_diff_options){.by = by, .normalize = diff->query.diff.normalize};
    TRY(diff_query_init(detail, arena, handles[BASE], handles[NEW_SIDE], &query));
    *matching = (struct matching){};
    VEC_EACH (blame, list->functions)
        VEC_PUSH(arena, matching->items, blame->change->function);
    for (unsigned side = 0; side < SIDES; side++)
        matching->of_row[side] =
            map_rows_to_blame(&detail->views[side], &diff->views[side],
                              comparison->change_of_row[side], comparison, list, arena);
    return nullptr;
}

static pk_error *add_paths(const struct diff_query *diff, pk_profile *const handles[SIDES],
                           const struct comparison *comparison, struct arena *arena,
                           struct blame_list *list)
{
    for (unsigned side = 0; side < SIDES; side++)
        if (!retains_all(handles[side], get_path_dimensions(&diff->views[side])) ||
            (diff->views[side].totals == TOTALS_NONE && !diff->query.inlines))
            return nullptr;
    DIFF_QUERY(detail);
    struct matching matching;
    TRY(init_detail_query(&detail, &matching, diff, handles, PK_BY_FUNCTION, comparison, list,
                          arena));
    SCRATCH(scratch);
    struct side_costs costs[SIDES];
    TRY(diff_query_compute_costs(&detail, &matching, &scratch, costs));
    const struct growth_path *paths = find_growth_paths(costs, matching.of_row, arena);
    for (uint32_t i = 0; i < list->functions.count; i++)
        list->functions.at[i].path = paths[i];
    return nullptr;
}

static void select_lines(struct blame *blame, const struct comparison *lines, struct arena *arena)
{
    const struct match *function = &blame->change->function;
    VEC_EACH (line, lines->changes) {
        double increase = change_get_amount(line);
        bool is_in_function = line->function.name == function->name &&
                              line->function.module == function->module &&
                              strcmp(line->function.file, function->file) == 0;
        const uint32_t *number = line->function.line->number;
        if (is_in_function && number[NEW_SIDE] && increase > 0 &&
            blame->lines.count < BLAMED_LINES_MAX &&
            (change_get_verdict(line) != VERDICT_SAME ||
             increase >= LINE_FRACTION_MIN * change_get_amount(blame->change)))
            VEC_PUSH(arena, blame->lines, *line);
    }
}

/* Without lines on the base side, every line of the new side would appear to have grown. */
static bool has_unresolved_base(const struct blame *blame, const struct comparison *lines)
{
    double unresolved = 0;
    VEC_EACH (line, lines->changes)
        if (line->function.name == blame->change->function.name &&
            !line->function.line->number[BASE])
            unresolved += line->statistics.difference.mean[BASE];
    return unresolved > blame->change->statistics.difference.mean[BASE] / 2;
}

static pk_error *add_lines(struct diff_query *diff, pk_profile *const handles[SIDES],
                           const struct comparison *comparison, struct arena *arena,
                           struct blame_list *list)
{
    for (unsigned side = 0; side < SIDES; side++)
        if (!retains_all(handles[side], DIMENSION_CALLERS | DIMENSION_ADDRESSES))
            return nullptr;
    DIFF_QUERY(detail);
    struct matching matching;
    TRY(init_detail_query(&detail, &matching, diff, handles, PK_BY_LINE, comparison, list, arena));
    TRY(diff_query_split_by_line(&detail, &matching, diff->listings, arena));
    struct side_costs costs[SIDES];
    TRY(diff_query_compute_costs(&detail, &matching, arena, costs));
    struct comparison lines;
    comparison_build_from_costs(&lines, arena, costs, matching, nullptr);
    VEC_EACH (blame, list->functions)
        if (!has_unresolved_base(blame, &lines))
            select_lines(blame, &lines, arena);
    return nullptr;
}

static bool is_significant_increase(const struct change *change)
{
    return change_get_verdict(change) != VERDICT_SAME && change_get_amount(change) > 0;
}

static bool is_suspect(const struct diff_query *diff, const struct comparison *comparison,
                       const struct change *change)
{
    double base_total = fabs(comparison->total.statistics.difference.mean[BASE]);
    return diff->views[BASE].totals != TOTALS_NONE && diff->views[NEW_SIDE].totals != TOTALS_NONE &&
           comparison->noise != NOISE_UNKNOWN &&
           change_get_amount(change) > SUSPECT_FRACTION_MIN * base_total;
}

static void remove_unconfirmed_suspects(struct blame_list *list)
{
    uint32_t count = 0;
    VEC_EACH (blame, list->functions)
        if (is_significant_increase(blame->change) || blame->path.cause.function.name)
            list->functions.at[count++] = *blame;
    list->functions.count = count;
}

pk_error *diff_query_find_blame(struct diff_query *diff, const struct comparison *comparison,
                                struct arena *arena, struct blame_list *list)
{
    *list = (struct blame_list){};
    if (diff->query.diff.by != PK_BY_FUNCTION)
        return nullptr;
    /* The largest increases in total cost are those of the outermost callers, which explain
     * nothing.
     */
    struct comparison self_comparison;
    if (diff->query.diff.cost == PK_COST_TOTAL) {
        bool has_increase = false;
        VEC_EACH (change, comparison->changes)
            has_increase |= is_significant_increase(change);
        if (!has_increase || diff->query.function)
            return nullptr;
        TRY(diff_query_compare_self_costs(diff, arena, &self_comparison));
        comparison = &self_comparison;
    }
    VEC_EACH (change, comparison->changes)
        if (list->functions.count < BLAMED_FUNCTIONS_MAX &&
            (is_significant_increase(change) || is_suspect(diff, comparison, change)))
            VEC_PUSH(arena, list->functions, {change});
    if (!list->functions.count)
        return nullptr;
    CLEANUP(blame_sources_deinit) struct blame_sources sources = {};
    TRY(reopen_sides(diff, &sources, arena, list));
    TRY(add_paths(diff, sources.handles, comparison, arena, list));
    remove_unconfirmed_suspects(list);
    if (list->functions.count && !query_selects_calls(&diff->query))
        TRY(add_lines(diff, sources.handles, comparison, arena, list));
    for (unsigned side = 0; side < SIDES; side++)
        TRY(check_handle_binaries(sources.handles[side]));
    return nullptr;
}
