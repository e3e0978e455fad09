#include "arc_model.h"

#include "cycles.h"

/* Initializes a view with a row for each function, and with the module filter only. */
static void init_function_view(struct view *plain, const struct view *view, struct arena *arena)
{
    const struct profile *profile = view->profile;
    const struct arc_filter *filter = view->arc_filter;
    *plain = (struct view){.profile = profile,
                           .names = view->names,
                           .metric = view->metric,
                           .totals = view->totals,
                           .run_classes = view->run_classes,
                           .context_kept = view->context_kept,
                           .whole = view->whole,
                           .chain_start = NEW(arena, uint32_t, (size_t)filter->locations.count + 1),
                           .leaf_row = NEW(arena, uint32_t, profile->stacks.count),
                           .stack_kept = NEW(arena, bool, profile->stacks.count)};
    plain->chains =
        (index_vec){NEW(arena, uint32_t, filter->locations.count), filter->locations.count};
    for (uint32_t id = 0; id < filter->locations.count; id++) {
        struct row_key key = ROW_KEY_BLANK;
        key.function = filter->locations.at[id].function;
        plain->chains.at[id] = TABLE_INTERN(arena, plain->rows, &key, sizeof key);
        plain->chain_start[id + 1] = id + 1;
    }
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        const uint32_t location = profile->stacks.at[id].location;
        plain->leaf_row[id] = plain->chains.at[location];
        plain->stack_kept[id] = !(filter->locations.at[location].marks & MARK_OUTSIDE_MODULES);
    }
    plain->self = view_weigh_stacks(plain, arena, &view_metric(plain)->samples);
}

static void add_units(struct arc_model *model, const struct graph *graph)
{
    model->unit_of_row = graph_rank_units(graph, &model->arena, &model->unit_count);
    model->members = group_by(&model->arena, model->unit_of_row, sizeof(uint32_t), model->row_count,
                              model->unit_count);
    model->member_totals = NEW(&model->arena, double, model->row_count);
    for (uint32_t row = 0; row < model->row_count; row++)
        if (graph->nodes.at[row].cycle != NONE)
            model->member_totals[row] = node_total(&graph->nodes.at[row]);
}

static void add_arcs(struct arc_model *model, struct graph *graph)
{
    const struct profile *profile = model->profile;
    const double *costs = graph_arc_costs(graph, &graph->arena);
    VEC_RESERVE(&model->arena, model->arcs, profile->arcs.count);
    for (uint32_t id = 0; id < profile->arcs.count; id++) {
        const struct arc *arc = &profile->arcs.at[id];
        const uint32_t site = profile_get_call_site(profile, arc);
        const int64_t calls = column_get_total(&profile->calls, id);
        if ((calls || costs[id] != 0) && view_keeps_context(graph->view, arc->context))
            VEC_PUSH(&model->arena, model->arcs,
                     {site, arc->callee, (double)calls, costs[id],
                      site != NONE && arc_model_get_unit(model, site) ==
                                          arc_model_get_unit(model, arc->callee)});
    }
}

void arc_model_init(struct arc_model *model, const struct view *view)
{
    struct view plain;
    init_function_view(&plain, view, &model->arena);
    model->profile = view->profile;
    model->locations = view->arc_filter->locations.at;
    model->location_count = plain.chains.count;
    model->row_count = plain.rows.count;
    model->row_of_location = plain.chains.at;
    model->location_of_row = NEW(&model->arena, uint32_t, model->row_count);
    for (uint32_t location = 0; location < plain.chains.count; location++)
        model->location_of_row[plain.chains.at[location]] = location;
    model->self = plain.self;
    GRAPH(graph);
    graph_collect(&graph, &plain, &(struct graph_options){});
    graph_find_cycles(&graph);
    graph_propagate(&graph);
    add_units(model, &graph);
    add_arcs(model, &graph);
}

void arc_model_deinit(struct arc_model *model)
{
    arena_deinit(&model->arena);
}

static void group_and_sum(struct arc_shares *shares, const struct arc_model *model,
                          struct arena *arena)
{
    const uint32_t arc_count = model->arcs.count, stack_count = model->profile->stacks.count;
    SCRATCH(scratch);
    uint32_t *callee_units = NEW(&scratch, uint32_t, arc_count),
             *site_rows = arena_indexes(&scratch, arc_count);
    uint32_t *stack_rows = NEW(&scratch, uint32_t, stack_count);
    for (uint32_t id = 0; id < stack_count; id++) {
        stack_rows[id] = model->row_of_location[model->profile->stacks.at[id].location];
        shares->row_costs[stack_rows[id]] += model->self[id];
    }
    for (uint32_t id = 0; id < arc_count; id++) {
        const struct estimated_arc *arc = &model->arcs.at[id];
        callee_units[id] = arc_model_get_unit(model, arc->callee);
        if (arc->site == NONE)
            continue;
        site_rows[id] = model->row_of_location[arc->site];
        shares->row_costs[site_rows[id]] += arc->is_inner ? 0 : arc->cost;
    }
    for (uint32_t row = 0; row < model->row_count; row++)
        shares->unit_costs[model->unit_of_row[row]] += shares->row_costs[row];
    shares->incoming =
        group_by(arena, callee_units, sizeof(uint32_t), arc_count, model->unit_count);
    shares->outgoing = group_by(arena, site_rows, sizeof(uint32_t), arc_count, model->row_count);
    shares->stacks = group_by(arena, stack_rows, sizeof(uint32_t), stack_count, model->row_count);
}

/* A unit without a cost is divided by its calls. */
static void divide_unit(struct arc_shares *shares, const struct arc_model *model, uint32_t unit)
{
    double cost = 0, calls = 0, root_share = 1;
    GROUP_EACH(id, shares->incoming, unit)
    {
        cost += model->arcs.at[id].is_inner ? 0 : model->arcs.at[id].cost;
        calls += model->arcs.at[id].is_inner ? 0 : model->arcs.at[id].calls;
    }
    cost = fmax(cost, shares->unit_costs[unit]);
    GROUP_EACH(id, shares->incoming, unit)
    {
        const struct estimated_arc *arc = &model->arcs.at[id];
        if (!arc->is_inner && arc->site != NONE)
            shares->arc_shares[id] = cost > 0    ? arc->cost / cost
                                     : calls > 0 ? arc->calls / calls
                                                 : 0;
        root_share -= shares->arc_shares[id];
    }
    shares->root_shares[unit] = snap_share(root_share);
}

struct arc_shares arc_model_compute_shares(const struct arc_model *model, struct arena *arena)
{
    struct arc_shares shares = {
        NEW(arena, double, model->row_count), NEW(arena, double, model->unit_count),
        NEW(arena, double, model->arcs.count), NEW(arena, double, model->unit_count)};
    group_and_sum(&shares, model, arena);
    for (uint32_t unit = 0; unit < model->unit_count; unit++)
        divide_unit(&shares, model, unit);
    return shares;
}

uint32_t *index_root_stacks(const struct profile *profile, uint32_t location_count,
                            struct arena *arena)
{
    uint32_t *stacks = arena_indexes(arena, location_count);
    for (uint32_t id = 0; id < profile->stacks.count; id++)
        if (profile->stacks.at[id].parent == NONE)
            stacks[profile->stacks.at[id].location] = id;
    return stacks;
}
