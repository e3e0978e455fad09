#include "bin_text.h"

const char *format_saturation_note(const struct view *view, struct arena *arena)
{
    enum { LISTED_FUNCTION_COUNT_MAX = 4 };
    const struct profile *profile = view->profile;
    SCRATCH(scratch);
    const uint32_t metric = profile_find_metric(profile, METRIC_SATURATED);
    if (metric == NONE || !compute_bin_uncertainty(view, &scratch).saturated_counts)
        return nullptr;
    struct view unfiltered = *view;
    unfiltered.stack_kept = unfiltered.context_kept = nullptr;
    const double *counts =
        view_weigh_stacks(&unfiltered, &scratch, &profile->metrics.at[metric].samples);
    number_map functions = {};
    const char *list = "";
    for (uint32_t stack = 0; stack < profile->stacks.count; stack++) {
        const uint32_t function =
            profile_get_symbols(profile, profile->stacks.at[stack].location)->function;
        if (counts[stack] > 0 && !++*map_slot(&scratch, &functions, function) &&
            functions.count <= LISTED_FUNCTION_COUNT_MAX)
            list =
                JOIN(&scratch, list, *list ? ", " : "", names_get_function(view->names, function));
    }
    return arena_printf(arena,
                        "histogram bins of %s%s saturated at 65,535 samples. %s and the total are "
                        "lower bounds, and all other shares are upper bounds. Record fewer samples "
                        "in each file, and merge the files",
                        list, functions.count > LISTED_FUNCTION_COUNT_MAX ? " and others" : "",
                        functions.count == 1 ? "Its cost" : "Their costs");
}

const char *format_shared_bin_note(const struct view *view, struct arena *arena)
{
    const struct shared_bins shared = find_shared_bins(view);
    if (!shared.is_significant)
        return nullptr;
    return arena_printf(arena,
                        "%s of the cost is in histogram bins that functions share, such as %s and "
                        "%s. It is divided by size, and may belong to either",
                        percentage(shared.cost, view->whole).text,
                        names_get_function(view->names, shared.function_ids[0]),
                        names_get_function(view->names, shared.function_ids[1]));
}

const char *get_share_mark(const struct bin_uncertainty *uncertainty, uint32_t row)
{
    static const char *const marks[] = {[SHARE_ESTIMATE] = "",
                                        [SHARE_LOWER_BOUND] = ">=",
                                        [SHARE_UPPER_BOUND] = "<=",
                                        [SHARE_UNBOUNDED] = "~"};
    return marks[get_share_bound(uncertainty, row)];
}

const char *get_self_cost_mark(const struct bin_uncertainty *uncertainty, uint32_t row)
{
    return row_has_saturated_bin(uncertainty, row) ? ">=" : "";
}

struct number mark_number(const char *mark, struct number value)
{
    /* "<0.1%" is an upper bound already, and no lower bound. */
    if (!*mark || !*value.text || *value.text == '<')
        return value;
    struct number marked;
    snprintf(marked.text, sizeof marked.text, "%.2s%.*s", mark, (int)sizeof marked.text - 3,
             value.text);
    return marked;
}

void table_add_saturated_cell(struct table *table, const struct view *view, bool is_saturated)
{
    if (find_saturated_column(view))
        table_text(table, is_saturated ? "yes" : "no");
}

void table_add_bound_cells(struct table *table, const struct bin_uncertainty *uncertainty,
                           uint32_t row, double self)
{
    static const char *const names[] = {[SHARE_ESTIMATE] = "",
                                        [SHARE_LOWER_BOUND] = "lower",
                                        [SHARE_UPPER_BOUND] = "upper",
                                        [SHARE_UNBOUNDED] = "neither"};
    const struct cost_range range = get_self_cost_range(uncertainty, row, self);
    table_number(table, range.low);
    table_number(table, range.high);
    table_text(table, names[get_share_bound(uncertainty, row)]);
}
