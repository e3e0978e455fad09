#include "module_summary.h"

#include "coverage.h"
#include "sort.h"

static int compare_summaries(const void *left, const void *right, void *profile)
{
    const struct module_summary *a = left, *b = right;
    int order = ORDER(b->cost, a->cost);
    if (!order)
        order = strcmp(profile_get_text(profile, a->name), profile_get_text(profile, b->name));
    return order ? order : ORDER(a->module, b->module);
}

static void add_location(struct module_summary *summary, const struct profile *profile,
                         uint32_t location, double cost)
{
    const struct frame *frame =
        profile_get_outer_frame(profile, profile_get_symbols(profile, location)->frame);
    bool is_named = profile->functions.at[frame->function].linkage != LINKAGE_NO_SYMBOL;
    summary->cost += cost;
    summary->nameless += is_named || summary->module->kind == MODULE_IDLE ? 0 : cost;
    summary->has_names |= is_named;
    summary->has_lines |= frame->line != 0;
    if (frame->file && (!summary->hottest_file || cost > summary->hottest_cost)) {
        summary->hottest_file = frame->file;
        summary->hottest_cost = cost;
    }
}

/* Adds a summary for the first binary of each module name. Returns their indexes by name. */
static number_map add_binary_summaries(module_summary_table *table, const struct profile *profile,
                                       struct arena *arena)
{
    number_map row_by_name = {};
    VEC_EACH (location, profile->locations) {
        const struct module *module = &profile->modules.at[location->module];
        if (!module->binary_id)
            continue;
        struct module_summary key = {module->name, module->binary_id, module};
        uint32_t *row = map_slot(arena, &row_by_name, module->name);
        if (*row == NONE)
            *row = TABLE_INTERN(arena, *table, &key, offsetof(struct module_summary, module));
    }
    return row_by_name;
}

module_summary_table module_summaries(const struct view *view, struct arena *arena)
{
    const struct profile *profile = view->profile;
    SCRATCH(scratch);
    const double *costs = location_costs(view, &scratch);
    module_summary_table table = {};
    const number_map row_by_name = add_binary_summaries(&table, profile, arena);
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.at[id];
        const struct module *module = &profile->modules.at[location->module];
        struct module_summary key = {module->name, module->binary_id, module};
        /* No binary applies to code that a capture has only names of, so it needs no row of its
         * own. */
        uint32_t row = module->addressing == ADDRESS_NONE && !module->binary_id
                           ? map_get(&row_by_name, module->name)
                           : NONE;
        if (row == NONE)
            row = TABLE_INTERN(arena, table, &key, offsetof(struct module_summary, module));
        if (module->rejected && !table.at[row].module->rejected)
            table.at[row].module = module;
        add_location(&table.at[row], profile, id, costs[id]);
    }
    index_clear(arena, &table.index);
    if (table.count)
        sort_array_with_context(table.at, table.count, sizeof *table.at, compare_summaries,
                                (void *)profile);
    return table;
}
