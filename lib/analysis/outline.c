#include "outline.h"

#include "sort.h"
#include "stack_walk.h"
#include <math.h>

static uint32_t field_at(const uint32_t *first, size_t stride, uint32_t id)
{
    return *(const uint32_t *)((const char *)first + id * stride);
}

uint32_t *preorder_places(struct arena *arena, const uint32_t *parent, size_t stride,
                          uint32_t count, const bool *used, uint32_t *place_count)
{
    SCRATCH(scratch);
    uint32_t *sizes = NEW(&scratch, uint32_t, count), *places = NEW(arena, uint32_t, count);
    for (uint32_t id = count; id--;) {
        sizes[id] += sizes[id] || used[id];
        if (field_at(parent, stride, id) != NONE)
            sizes[field_at(parent, stride, id)] += sizes[id];
    }
    uint32_t *next_child = sizes; /* a size is last needed when its record is placed */
    *place_count = 0;
    for (uint32_t id = 0; id < count; id++) {
        uint32_t above = field_at(parent, stride, id);
        uint32_t *next = above == NONE ? place_count : &next_child[above];
        places[id] = sizes[id] ? *next : NONE;
        *next += sizes[id];
        next_child[id] = places[id] + 1;
    }
    return places;
}

/* What one sample of the profile adds to one node. */
struct portion {
    uint32_t sample, node;
    double share;
    bool has_only_arc_values; /* the filters drop it from the other classes of runs */
};

struct draft {
    const struct view *view;
    struct outline *outline;
    struct arena arena;
    VEC(struct outline_node) nodes; /* the profile's stacks, and then those that are added */
    number_map added;
    uint32_t
        *kept_above; /* by stack: itself, or the nearest that is not folded; nullptr if none is */
    VEC(struct portion) portions;
};

static uint32_t add_node(struct draft *draft, uint32_t parent, uint32_t location)
{
    uint32_t *node = map_slot(&draft->arena, &draft->added, pair_key(parent, location));
    if (*node == NONE) {
        *node = draft->nodes.count;
        VEC_PUSH(&draft->arena, draft->nodes, {parent, location});
    }
    return *node;
}

static void choose_folds(struct draft *draft, double least)
{
    const struct profile *profile = draft->view->profile;
    const double *costs = stack_subtree_costs(draft->view, &draft->arena);
    uint32_t *kept = draft->kept_above = NEW(&draft->arena, uint32_t, profile->stacks.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        uint32_t parent = profile->stacks.at[id].parent;
        bool stays = parent == NONE || (kept[parent] == parent && fabs(costs[id]) >= least);
        kept[id] = stays ? id : kept[parent];
    }
}

static double get_class_value(const struct profile *profile, const struct metric *metric,
                              unsigned run_class, uint32_t sample)
{
    return (double)column_get_total(
        &(struct column){profile_get_class_totals(profile, &metric->samples, run_class)}, sample);
}

static double sum_arc_class_values(const struct profile *profile, const struct metric *metric,
                                   uint32_t sample)
{
    double sum = 0;
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++)
        sum += get_arc_classes(profile) >> run_class & 1
                   ? get_class_value(profile, metric, run_class, sample)
                   : 0;
    return sum;
}

static bool is_estimate_input(const struct view *view, uint32_t sample, uint32_t stack)
{
    const struct profile *profile = view->profile;
    if (!view->arc_filter ||
        (view->arc_filter->locations.at[profile->stacks.at[stack].location].marks &
         MARK_OUTSIDE_MODULES))
        return false;
    VEC_EACH (metric, profile->metrics)
        if (sum_arc_class_values(profile, metric, sample) != 0)
            return true;
    return false;
}

static void add_portion(struct draft *draft, uint32_t sample, uint32_t stack, double share)
{
    const bool is_kept = view_keeps_stack(draft->view, stack);
    if (!is_kept && !is_estimate_input(draft->view, sample, stack))
        return;
    uint32_t node = stack, kept = draft->kept_above ? draft->kept_above[stack] : stack;
    if (kept != stack && kept != draft->nodes.at[stack].parent) {
        node = add_node(draft, add_node(draft, kept, NONE), draft->nodes.at[stack].location);
        draft->outline->folded +=
            (double)column_get_total(&view_metric(draft->view)->samples, sample);
    }
    VEC_PUSH(&draft->arena, draft->portions, {sample, node, share, !is_kept});
}

static bool has_value(const struct profile *profile, uint32_t sample)
{
    VEC_EACH (metric, profile->metrics)
        if (column_get_total(&metric->samples, sample))
            return true;
    return false;
}

static void collect_portions(struct draft *draft)
{
    const struct view *view = draft->view;
    const struct profile *profile = view->profile;
    uint32_t *first_split = arena_indexes(&draft->arena, profile->stacks.count);
    for (uint32_t id = profile->symbols.splits.count; id--;)
        first_split[profile->symbols.splits.at[id].bin_stack] = id;
    for (uint32_t id = 0; id < profile->samples.count; id++) {
        const struct sample *sample = &profile->samples.at[id];
        if (!view_keeps_context(view, sample->context) || !has_value(profile, id))
            continue;
        uint32_t split = first_split[sample->stack];
        if (split == NONE)
            add_portion(draft, id, sample->stack, 1);
        for (; split < profile->symbols.splits.count &&
               profile->symbols.splits.at[split].bin_stack == sample->stack;
             split++)
            add_portion(draft, id, profile->symbols.splits.at[split].part_stack,
                        profile->symbols.splits.at[split].share);
    }
}

/* Returns the place of each node of the draft. */
static uint32_t *order_nodes(struct draft *draft, struct arena *arena)
{
    const struct profile *profile = draft->view->profile;
    struct outline *outline = draft->outline;
    uint32_t *sites = outline->node_of_arc = arena_indexes(arena, profile->arcs.count);
    for (uint32_t id = 0; id < profile->arcs.count; id++)
        if (profile_get_call_site(profile, &profile->arcs.at[id]) != NONE)
            sites[id] =
                add_node(draft, NONE, profile_get_call_site(profile, &profile->arcs.at[id]));
    bool *used = NEW(&draft->arena, bool, draft->nodes.count);
    VEC_EACH (portion, draft->portions)
        used[portion->node] = true;
    VEC_EACH (entry, draft->added)
        used[entry->value] = true;

    uint32_t count;
    uint32_t *places = preorder_places(&draft->arena, (const uint32_t *)draft->nodes.at,
                                       sizeof *draft->nodes.at, draft->nodes.count, used, &count);
    VEC_EXTEND(arena, outline->nodes, count);
    for (uint32_t id = 0; id < draft->nodes.count; id++) {
        struct outline_node node = draft->nodes.at[id];
        node.parent = node.parent == NONE ? NONE : places[node.parent];
        if (places[id] != NONE)
            outline->nodes.at[places[id]] = node;
    }
    for (uint32_t id = 0; id < profile->arcs.count; id++)
        sites[id] = sites[id] == NONE ? NONE : places[sites[id]];
    return places;
}

static void allocate_values(struct outline *outline, const struct profile *profile, uint32_t count,
                            struct arena *arena)
{
    outline->values = NEW(arena, double *, profile->metrics.count);
    if (profile_has_mixed_runs(profile) && get_arc_classes(profile))
        outline->class_values =
            arena_alloc(arena, profile->metrics.count, sizeof *outline->class_values);
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        outline->values[metric] = NEW(arena, double, count);
        for (unsigned run_class = 0; outline->class_values && run_class < RUN_CLASS_COUNT;
             run_class++)
            if (get_arc_classes(profile) >> run_class & 1)
                outline->class_values[metric][run_class] = NEW(arena, double, count);
    }
}

static void add_portion_values(struct outline *outline, const struct profile *profile,
                               const struct portion *portion, uint32_t index)
{
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        const struct metric *metric = &profile->metrics.at[id];
        outline->values[id][index] +=
            portion->share * (portion->has_only_arc_values
                                  ? sum_arc_class_values(profile, metric, portion->sample)
                                  : (double)column_get_total(&metric->samples, portion->sample));
        for (unsigned run_class = 0; outline->class_values && run_class < RUN_CLASS_COUNT;
             run_class++)
            if (outline->class_values[id][run_class])
                outline->class_values[id][run_class][index] +=
                    portion->share * get_class_value(profile, metric, run_class, portion->sample);
    }
}

static void merge_portions(struct draft *draft, struct arena *arena, const struct view *threads,
                           const uint32_t *places)
{
    const struct profile *profile = draft->view->profile;
    struct outline *outline = draft->outline;
    uint32_t count = draft->portions.count;
    struct keyed *order = NEW(&draft->arena, struct keyed, count);
    for (uint32_t id = 0; id < count; id++) {
        const struct portion *portion = &draft->portions.at[id];
        uint32_t thread = threads->context_row[profile->samples.at[portion->sample].context];
        order[id] = (struct keyed){pair_key(places[portion->node], thread), id};
    }
    sort_keyed(order, count);
    outline->place_of_sample = arena_indexes(arena, profile->samples.count);
    allocate_values(outline, profile, count, arena);
    for (uint32_t i = 0; i < count; i++) {
        if (!i || order[i].key != order[i - 1].key)
            VEC_PUSH(arena, outline->samples,
                     {(uint32_t)(order[i].key >> 32), (uint32_t)order[i].key});
        const struct portion *portion = &draft->portions.at[order[i].id];
        uint32_t place = outline->place_of_sample[portion->sample] = outline->samples.count - 1;
        add_portion_values(outline, profile, portion, place);
    }
}

void outline_build(struct outline *outline, struct arena *arena, const struct view *view,
                   const struct view *threads, double least_share)
{
    *outline = (struct outline){};
    struct draft draft = {view, outline};
    ARENA_GUARD(&draft.arena);
    VEC_RESERVE(&draft.arena, draft.nodes, view->profile->stacks.count);
    VEC_EACH (stack, view->profile->stacks)
        VEC_PUSH(&draft.arena, draft.nodes, {stack->parent, stack->location});
    if (least_share > 0)
        choose_folds(&draft, least_share * view->whole);
    collect_portions(&draft);
    merge_portions(&draft, arena, threads, order_nodes(&draft, arena));
}
