/* The search starts with all cost of the function and moves outwards. At each level it follows the
 * caller with the largest increase, and tests whether that caller grew more than the rest. */
#include "growth_path.h"

#include "run_view.h"
#include "tree.h"

enum { PATH_LENGTH_MAX = 64 };
/* The search follows a caller that has at least this fraction of the function's increase. */
static constexpr double FOLLOWED_FRACTION = 1.0 / 3;
/* Beyond the cause, the path has the callers that have this fraction of the cause's increase. */
static constexpr double CONTEXT_FRACTION = 0.8;

struct call_node {
    uint32_t parent, function; /* `function` is an item of the callers' matching */
};

/* The self cost of a function in one run, under one call path. */
struct path_cost {
    uint32_t subject, run;
    uint32_t node; /* the outermost one that the search has passed */
    double cost;
};

typedef VEC(struct path_cost) path_cost_vec;

struct path_search {
    const struct side_costs *costs;
    struct matching functions;
    TABLE(struct call_node) nodes;
    path_cost_vec path_costs[SIDES]; /* in run order */
    bool is_estimated;
    struct arena arena;
};

static void add_run_paths(struct path_search *search, unsigned side, uint32_t run,
                          struct run_projector *projector, const uint32_t *subject_of_row)
{
    VIEW(view);
    run_view_init_from_source(&view, projector, search->costs[side].runs.at[run]);
    uint32_t *subjects = arena_indexes(&view.arena, view.rows.count);
    for (uint32_t id = 0; id < view.profile->stacks.count; id++) {
        uint32_t stack = projector->stacks.ids.at[id];
        uint32_t subject = subject_of_row[projector->source->leaf_row[stack]];
        if (subject == NONE)
            view.self[id] = 0;
        else
            subjects[view.leaf_row[id]] = subject;
    }
    struct tree tree;
    tree_build(&tree, &view.arena, &view);
    search->is_estimated |= tree.estimated;
    uint32_t *nodes = NEW(&view.arena, uint32_t, tree.nodes.count);
    for (uint32_t id = 0; id < tree.nodes.count; id++) {
        const struct tree_node *node = &tree.nodes.at[id];
        struct call_node key = {node->parent == NONE ? NONE : nodes[node->parent],
                                projector->items.ids.at[node->row]};
        nodes[id] = TABLE_INTERN(&search->arena, search->nodes, &key, sizeof key);
        if (node->self != 0)
            VEC_PUSH(&search->arena, search->path_costs[side],
                     {subjects[node->row], run, nodes[id], node->self});
    }
}

/* Returns NONE for a path that has no further caller. */
static uint32_t get_function(const struct path_search *search, const struct path_cost *cost)
{
    return cost->node == NONE ? NONE : search->nodes.at[cost->node].function;
}

/* Moves each path to its next caller that is not on the path yet, which collapses recursion.
 * Returns the caller with the largest increase, or NONE. */
static uint32_t advance_to_callers(const struct path_search *search, path_cost_vec paths[SIDES],
                                   const bool *is_on_path)
{
    SCRATCH(scratch);
    double *increases = NEW(&scratch, double, search->functions.items.count);
    for (unsigned side = 0; side < SIDES; side++) {
        const struct side_costs *costs = &search->costs[side];
        VEC_EACH (path, paths[side]) {
            while (path->node != NONE && is_on_path[get_function(search, path)])
                path->node = search->nodes.at[path->node].parent;
            if (path->node != NONE)
                increases[get_function(search, path)] +=
                    (side == BASE ? -path->cost : path->cost) /
                    (costs->wholes ? costs->wholes[path->run] : 1) / costs->runs.count;
        }
    }
    uint32_t best = NONE;
    for (uint32_t function = 0; function < search->functions.items.count; function++)
        if (increases[function] > (best == NONE ? 0 : increases[best]))
            best = function;
    return best;
}

enum { UNDER_CALLER, UNDER_OTHERS, UNDER_NONE, PART_COUNT };

/* Compares the cost under `caller` and under the other callers, and retains only the paths under
 * `caller`. A truncated stack is evidence for neither. */
static const struct item_comparison *split_paths(const struct path_search *search,
                                                 path_cost_vec paths[SIDES], uint32_t caller,
                                                 struct arena *arena)
{
    SCRATCH(scratch);
    struct cost_table tables[SIDES];
    for (unsigned side = 0; side < SIDES; side++) {
        struct run_costs parts = {};
        uint32_t retained_count = 0;
        VEC_EACH (path, paths[side]) {
            uint32_t function = get_function(search, path);
            uint32_t part = function == caller ? UNDER_CALLER
                            : function == NONE ? UNDER_NONE
                                               : UNDER_OTHERS;
            VEC_PUSH(&scratch, parts.costs, {path->run, part, path->cost});
            if (part == UNDER_CALLER)
                paths[side].at[retained_count++] = *path;
        }
        paths[side].count = retained_count;
        struct cost_table table = search->costs[side].table;
        cost_table_replace_items(&table, &parts, PART_COUNT, &scratch);
        tables[side] = side_costs_scale_table(&search->costs[side], table, &scratch);
    }
    return compare_cost_tables(tables, arena).items;
}

/* If the function itself became slower, its cost grows by the same factor under every caller. */
static bool is_disproportionate(const struct difference *caller, const struct difference *others)
{
    if (!(others->mean[BASE] > 0 && others->mean[NEW_SIDE] > 0))
        return false;
    if (caller->mean[BASE] <= 0)
        return caller->low > 0;
    double proportional_increase =
        others->mean[BASE] * difference_get_change(caller) / caller->mean[BASE];
    double others_increase = difference_get_change(others);
    double caller_increase_if_equal = caller->mean[BASE] * others_increase / others->mean[BASE];
    return others_increase < proportional_increase / 2 && others->high < proportional_increase &&
           caller->low > fmax(caller_increase_if_equal, 0);
}

static double compute_increase(const struct path_search *search, uint32_t subject)
{
    SCRATCH(scratch);
    double means[SIDES];
    for (unsigned side = 0; side < SIDES; side++) {
        const struct side_costs *costs = &search->costs[side];
        struct cost_table table = side_costs_scale_table(costs, costs->table, &scratch);
        means[side] = series_compute_sum(&table.items[subject]) / MAX(table.run_count, 1);
    }
    return means[NEW_SIDE] - means[BASE];
}

static struct growth_path find_path(const struct path_search *search, uint32_t subject,
                                    struct arena *arena)
{
    SCRATCH(scratch);
    bool *is_on_path = NEW(&scratch, bool, search->functions.items.count);
    path_cost_vec paths[SIDES] = {};
    for (unsigned side = 0; side < SIDES; side++)
        VEC_EACH (path, search->path_costs[side])
            if (path->subject == subject) {
                VEC_PUSH(&scratch, paths[side], *path);
                is_on_path[get_function(search, path)] = true;
            }
    struct growth_path result = {.is_estimated = search->is_estimated};
    double increase = compute_increase(search, subject), explained_increase = increase;
    uint32_t length = 0;
    while (result.callers.count < PATH_LENGTH_MAX) {
        uint32_t caller = advance_to_callers(search, paths, is_on_path);
        if (caller == NONE)
            break;
        const struct item_comparison *parts = split_paths(search, paths, caller, &scratch);
        const struct difference *own = &parts[UNDER_CALLER].difference;
        const struct difference *others = &parts[UNDER_OTHERS].difference;
        if (!result.callers.count)
            result.has_several_callers = others->mean[NEW_SIDE] != 0;
        if (difference_get_change(own) < FOLLOWED_FRACTION * increase)
            break;
        is_on_path[caller] = true;
        VEC_PUSH(arena, result.callers, search->functions.items.at[caller]);
        if (is_disproportionate(own, others)) {
            result.cause = (struct change){search->functions.items.at[caller], parts[UNDER_CALLER]};
            explained_increase = difference_get_change(own);
        }
        if (difference_get_change(own) >= CONTEXT_FRACTION * explained_increase)
            length = result.callers.count;
    }
    result.callers.count = length;
    return result;
}

struct growth_path *find_growth_paths(const struct side_costs costs[SIDES],
                                      uint32_t *const item_of_row[SIDES], struct arena *arena)
{
    const struct view *const views[SIDES] = {costs[BASE].view, costs[NEW_SIDE].view};
    struct path_search search = {costs, match_functions_of_views(views, true, arena)};
    ARENA_GUARD(&search.arena);
    for (unsigned side = 0; side < SIDES; side++) {
        SCRATCH(scratch);
        struct run_projector projector = run_projector_create_for_view(
            &scratch, views[side], search.functions.of_row[side], search.functions.items.count);
        for (uint32_t run = 0; run < costs[side].runs.count; run++)
            add_run_paths(&search, side, run, &projector, item_of_row[side]);
    }
    uint32_t count = costs[BASE].table.item_count;
    struct growth_path *paths = NEW(arena, struct growth_path, count);
    for (uint32_t subject = 0; subject < count; subject++)
        paths[subject] = find_path(&search, subject, arena);
    return paths;
}
