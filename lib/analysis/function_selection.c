#include "function_selection.h"

#include "name_filter.h"
#include "name_matching.h"

static pk_error *match_clones(const struct names *names, const char *expressions, bool *matches)
{
    const struct profile *profile = names->profile;
    SCRATCH(scratch);
    PATTERN_LIST(patterns);
    TRY(pattern_list_add(&patterns, expressions, "--function"));
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const char *symbol = profile_get_text(profile, profile->functions.at[id].name);
        if (matches[id])
            continue;
        const char *name = normalize_function_name(&scratch, symbol, names->style);
        matches[id] = name != symbol && pattern_list_matches(&patterns, name);
        size_t nested_size = get_nested_name_size(name);
        if (nested_size)
            matches[id] |= pattern_list_matches(&patterns, arena_copy(&scratch, name, nested_size));
    }
    return nullptr;
}

pk_error *match_functions_and_clones(struct names *names, const char *expressions,
                                     struct arena *arena, bool **matches)
{
    TRY(match_functions(names, expressions, "--function", arena, matches));
    return match_clones(names, expressions, *matches);
}

pk_error *view_select_functions(struct view *view, const pk_query *query, bool include_clones)
{
    if (!query->function)
        return nullptr;
    const struct profile *profile = view->profile;
    SCRATCH(scratch);
    bool *matches = nullptr;
    TRY(include_clones
            ? match_functions_and_clones(view->names, query->function, &scratch, &matches)
            : match_functions(view->names, query->function, "--function", &scratch, &matches));

    VIEW(regrouped);
    const struct view *by_function = view;
    if (view->by != PK_BY_FUNCTION) {
        pk_query function_query = *query;
        function_query.by = PK_BY_FUNCTION;
        TRY(view_init(&regrouped, view->names, &function_query));
        by_function = &regrouped;
    }
    bool *stack_kept = NEW(&view->arena, bool, profile->stacks.count);
    view->stack_selected = NEW(&view->arena, bool, profile->stacks.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        view->stack_selected[id] =
            matches[by_function->rows.at[by_function->leaf_row[id]].function];
        stack_kept[id] = view_keeps_stack(view, id) && view->stack_selected[id];
    }
    view->stack_kept = stack_kept;
    view->filtered = true;
    view_set_metric(view, view->metric);
    return nullptr;
}
