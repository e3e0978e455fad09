#include "run_view.h"

#include "arc_model.h"
#include "run_range.h"

const uint32_t *index_first_splits(const struct profile *profile, struct arena *arena)
{
    if (!profile->symbols.splits.count)
        return nullptr;
    uint32_t *first_splits = arena_indexes(arena, profile->stacks.count);
    for (uint32_t i = profile->symbols.splits.count; i--;)
        first_splits[profile->symbols.splits.at[i].bin_stack] = i;
    return first_splits;
}

void add_stack_closure(const struct profile *profile, const uint32_t *first_splits,
                       struct id_subset *stacks, uint32_t stack)
{
    for (; id_subset_add(stacks, stack); stack = profile->stacks.at[stack].parent)
        for (uint32_t i = first_splits ? first_splits[stack] : NONE;
             i < profile->symbols.splits.count && profile->symbols.splits.at[i].bin_stack == stack;
             i++)
            id_subset_add(stacks, profile->symbols.splits.at[i].part_stack);
}

static struct run_projector create_projector(struct arena *arena, struct names *names,
                                             const struct profile *profile,
                                             const uint32_t *row_functions)
{
    return (struct run_projector){names,
                                  profile,
                                  row_functions,
                                  index_first_splits(profile, arena),
                                  id_subset_create(arena, profile->functions.count),
                                  id_subset_create(arena, profile->stacks.count),
                                  id_subset_create(arena, profile->samples.count),
                                  id_subset_create(arena, profile->arcs.count)};
}

struct run_projector run_projector_create(struct arena *arena, struct names *names,
                                          const uint32_t *row_functions)
{
    return create_projector(arena, names, names->profile, row_functions);
}

struct run_projector run_projector_create_for_view(struct arena *arena, const struct view *source,
                                                   const uint32_t *item_of_row, uint32_t item_count)
{
    struct run_projector projector =
        create_projector(arena, source->names, source->profile, nullptr);
    projector.source = source;
    projector.item_of_row = item_of_row;
    projector.locations = id_subset_create(arena, source->profile->locations.count);
    projector.items = id_subset_create(arena, item_count);
    if (source->arc_filter && source->arc_filter->has_hide)
        projector.site_stacks =
            index_root_stacks(source->profile, source->profile->locations.count, arena);
    return projector;
}

/* The projection's location for `location`, which may be NONE. Without a source view, the locations
 * of one function become one. */
static uint32_t project_location(struct run_projector *projector, uint32_t location)
{
    if (location == NONE)
        return NONE;
    if (projector->source)
        return id_subset_intern(&projector->locations, location);
    uint32_t function = profile_get_symbols(projector->profile, location)->function;
    return id_subset_intern(&projector->functions, projector->row_functions[function]);
}

static struct column project_column(const struct column *column, uint32_t run,
                                    struct id_subset *rows, struct arena *arena)
{
    VEC(int64_t) totals = {};
    VEC_EACH_OF_RUN (entry, column->entries, run) {
        uint32_t row = id_subset_intern(rows, entry->row);
        VEC_EXTEND(arena, totals, (size_t)row + 1);
        totals.at[row] = add_saturating(totals.at[row], entry->value);
    }
    return (struct column){{totals.at, totals.count}};
}

static void project_stacks(struct run_projector *projector, struct profile *projection,
                           struct arena *arena)
{
    const struct profile *profile = projector->profile;
    struct id_subset *stacks = &projector->stacks;
    VEC_EACH (id, projector->samples.ids)
        add_stack_closure(profile, projector->first_splits, stacks, profile->samples.at[*id].stack);
    for (uint32_t i = 0; projector->site_stacks && i < projector->arcs.ids.count; i++) {
        const uint32_t site =
            profile_get_call_site(profile, &profile->arcs.at[projector->arcs.ids.at[i]]);
        id_subset_add(stacks, site == NONE ? NONE : projector->site_stacks[site]);
    }
    id_subset_sort(stacks);
    VEC_RESERVE(arena, projection->stacks, stacks->ids.count);
    VEC_EACH (id, stacks->ids) {
        const struct stack *node = &profile->stacks.at[*id];
        VEC_PUSH(arena, projection->stacks,
                 {id_subset_get_index(stacks, node->parent),
                  project_location(projector, node->location)});
        for (uint32_t i = projector->first_splits ? projector->first_splits[*id] : NONE;
             i < profile->symbols.splits.count && profile->symbols.splits.at[i].bin_stack == *id;
             i++)
            VEC_PUSH(arena, projection->symbols.splits,
                     {id_subset_get_index(stacks, *id),
                      id_subset_get_index(stacks, profile->symbols.splits.at[i].part_stack),
                      profile->symbols.splits.at[i].share});
    }
    VEC_RESERVE(arena, projection->samples, projector->samples.ids.count);
    VEC_EACH (id, projector->samples.ids)
        VEC_PUSH(arena, projection->samples,
                 {profile->samples.at[*id].context,
                  id_subset_get_index(stacks, profile->samples.at[*id].stack)});
}

static const struct profile *project_run(struct run_projector *projector, uint32_t run,
                                         uint32_t metric_id, struct arena *arena)
{
    const struct profile *profile = projector->profile;
    id_subset_clear(&projector->functions);
    id_subset_clear(&projector->stacks);
    id_subset_clear(&projector->samples);
    id_subset_clear(&projector->arcs);
    struct metric *metric = NEW(arena, struct metric, 1);
    *metric = profile->metrics.at[metric_id];
    metric->samples = project_column(&metric->samples, run, &projector->samples, arena);
    metric->arcs = project_column(&metric->arcs, run, &projector->arcs, arena);
    struct profile *projection = NEW(arena, struct profile, 1);
    *projection =
        (struct profile){.run_classes = 1U << run_get_class(&profile->runs.at[run]),
                         .strings = profile->strings,
                         .functions = profile->functions,
                         .metrics = {metric, 1},
                         .calls = project_column(&profile->calls, run, &projector->arcs, arena)};
    project_stacks(projector, projection, arena);
    VEC_RESERVE(arena, projection->arcs, projector->arcs.ids.count);
    VEC_EACH (id, projector->arcs.ids) {
        const struct arc *arc = &profile->arcs.at[*id];
        uint32_t caller = project_location(projector, profile_get_call_site(profile, arc));
        VEC_PUSH(arena, projection->arcs,
                 {caller, project_location(projector, arc->callee), arc->context});
    }
    return projection;
}

void run_view_init(struct view *view, struct run_projector *projector, uint32_t run,
                   uint32_t metric)
{
    *view = (struct view){.names = projector->names};
    view->profile = project_run(projector, run, metric, &view->arena);
    view_init_by_function_list(view, projector->functions.ids.at, projector->functions.ids.count);
}

static uint32_t project_row(struct view *view, struct run_projector *projector, uint32_t row)
{
    uint32_t item = projector->item_of_row ? projector->item_of_row[row] : row;
    if (id_subset_add(&projector->items, item))
        VEC_PUSH(&view->arena, view->rows, projector->source->rows.at[row]);
    return id_subset_get_index(&projector->items, item);
}

static void project_code_rows(struct view *view, struct run_projector *projector)
{
    const struct view *source = projector->source;
    struct arena *arena = &view->arena;
    const index_vec locations = projector->locations.ids, stacks = projector->stacks.ids;
    view->chain_start = NEW(arena, uint32_t, (size_t)locations.count + 1);
    const uint32_t *fallback_rows = source->fallback_row;
    uint32_t *projected_rows = fallback_rows ? NEW(arena, uint32_t, locations.count) : nullptr;
    view->fallback_row = projected_rows;
    for (uint32_t id = 0; id < locations.count; id++) {
        const uint32_t *bounds = &source->chain_start[locations.at[id]];
        for (uint32_t i = bounds[0]; i < bounds[1]; i++)
            VEC_PUSH(arena, view->chains, project_row(view, projector, source->chains.at[i]));
        view->chain_start[id + 1] = view->chains.count;
        if (fallback_rows)
            projected_rows[id] = project_row(view, projector, fallback_rows[locations.at[id]]);
    }
    view->leaf_row = NEW(arena, uint32_t, stacks.count);
    for (uint32_t id = 0; id < stacks.count; id++)
        view->leaf_row[id] = project_row(view, projector, source->leaf_row[stacks.at[id]]);
}

/* `flags` is by stack of the source, or nullptr. */
static bool *project_stack_flags(const struct run_projector *projector, const bool *flags,
                                 struct arena *arena)
{
    bool *projection = flags ? NEW(arena, bool, projector->stacks.ids.count) : nullptr;
    for (uint32_t id = 0; flags && id < projector->stacks.ids.count; id++)
        projection[id] = flags[projector->stacks.ids.at[id]];
    return projection;
}

static const struct arc_filter *project_arc_filter(const struct run_projector *projector,
                                                   struct arena *arena)
{
    const struct arc_filter *source = projector->source->arc_filter;
    if (!source)
        return nullptr;
    struct arc_filter *filter = NEW(arena, struct arc_filter, 1);
    *filter = *source;
    filter->locations = (typeof(filter->locations)){};
    VEC_EACH (location, projector->locations.ids)
        VEC_PUSH(arena, filter->locations, source->locations.at[*location]);
    return filter;
}

void run_view_init_from_source(struct view *view, struct run_projector *projector, uint32_t run)
{
    const struct view *source = projector->source;
    *view = (struct view){.names = source->names,
                          .by = source->by,
                          .inlines = source->inlines,
                          .context_row = source->context_row,
                          .context_kept = source->context_kept,
                          .filtered = source->filtered};
    struct arena *arena = &view->arena;
    id_subset_clear(&projector->locations);
    id_subset_clear(&projector->items);
    view->profile = project_run(projector, run, source->metric, arena);
    for (uint32_t row = 0; source->context_row && row < source->rows.count; row++)
        project_row(view, projector, row);
    if (!source->context_row)
        project_code_rows(view, projector);
    view->stack_kept = project_stack_flags(projector, source->stack_kept, arena);
    view->stack_selected = project_stack_flags(projector, source->stack_selected, arena);
    view->arc_filter = project_arc_filter(projector, arena);
    view_set_metric(view, 0);
}
