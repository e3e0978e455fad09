#include "stack_walk.h"

enum { LOOK_AHEAD = 16 };

/* The stacks in depth-first order are numbered so that those below one follow it directly. Then a
 * function's total takes a stack only if it lies past the end of the last one taken. */
struct visit {
    double cost; /* of its subtree */
    uint32_t stack, end;
};

double *stack_subtree_costs(const struct view *view, struct arena *arena)
{
    const struct profile *profile = view->profile;
    double *costs = NEW(arena, double, profile->stacks.count);
    for (uint32_t id = profile->stacks.count; id--;) {
        costs[id] += view->self[id];
        if (profile->stacks.at[id].parent != NONE)
            costs[profile->stacks.at[id].parent] += costs[id];
    }
    return costs;
}

static struct visit *depth_first(const struct view *view, struct arena *arena)
{
    const struct stack *stacks = view->profile->stacks.at;
    uint32_t count = view->profile->stacks.count, next_root = 0;
    SCRATCH(scratch);
    const double *costs = stack_subtree_costs(view, &scratch);
    uint32_t *sizes = NEW(&scratch, uint32_t, count);
    for (uint32_t id = count; id--;) {
        sizes[id]++;
        if (stacks[id].parent != NONE)
            sizes[stacks[id].parent] += sizes[id];
    }
    struct visit *order = NEW(arena, struct visit, count);
    uint32_t *next_child = sizes; /* a stack's size is last needed when it is placed */
    for (uint32_t id = 0; id < count; id++) {
        uint32_t *next = stacks[id].parent == NONE ? &next_root : &next_child[stacks[id].parent];
        uint32_t place = *next;
        *next += sizes[id];
        order[place] = (struct visit){costs[id], id, *next};
        next_child[id] = place + 1;
    }
    return order;
}

/* The rows that a stack adds to those of its callers. */
static const uint32_t *rows_of(const struct view *view, uint32_t id, uint32_t *count)
{
    const struct stack *stack = &view->profile->stacks.at[id];
    uint32_t start = view->chain_start[stack->location];
    *count = view->chain_start[stack->location + 1] - start;
    if (*count)
        return view->chains.at + start;
    *count = stack->parent == NONE;
    return &view->leaf_row[id];
}

double *stack_row_totals(const struct view *view, struct arena *arena)
{
    if (!view_uses_method(view, INCLUSIVE_STACKS) && !view->inlines)
        return view_weigh_rows(view, arena, &view_metric(view)->samples);
    SCRATCH(scratch);
    const struct visit *order = depth_first(view, &scratch);
    uint32_t *taken_until = NEW(&scratch, uint32_t, view->rows.count);
    const struct column *callee_costs = &view_metric(view)->callee_costs;
    double *totals = callee_costs->totals.count ? view_weigh_rows(view, arena, callee_costs)
                                                : NEW(arena, double, view->rows.count);
    for (uint32_t place = 0; place < view->profile->stacks.count; place++) {
        if (place + LOOK_AHEAD < view->profile->stacks.count)
            __builtin_prefetch(&view->profile->stacks.at[order[place + LOOK_AHEAD].stack]);
        uint32_t count;
        const uint32_t *rows = rows_of(view, order[place].stack, &count);
        for (uint32_t i = 0; i < count; i++) {
            if (place >= taken_until[rows[i]]) {
                totals[rows[i]] += order[place].cost;
                taken_until[rows[i]] = order[place].end;
            }
        }
    }
    return totals;
}

stack_edge_table stack_edges(const struct view *view, struct arena *arena)
{
    const struct profile *profile = view->profile;
    SCRATCH(scratch);
    const struct visit *order = depth_first(view, &scratch);
    uint32_t *innermost = NEW(&scratch, uint32_t, profile->stacks.count);
    index_vec taken_until = {};
    stack_edge_table edges = {};
    VEC_RESERVE(&scratch, taken_until, 1);
    VEC_RESERVE(arena, edges, 1);
    for (uint32_t place = 0; place < profile->stacks.count; place++) {
        uint32_t id = order[place].stack, parent = profile->stacks.at[id].parent, count;
        uint32_t caller = parent == NONE ? NONE : view->leaf_row[parent];
        innermost[id] = parent == NONE ? NONE : innermost[parent];
        const uint32_t *rows = rows_of(view, id, &count);
        for (uint32_t i = 0; i < count; caller = rows[i++]) {
            if (caller == NONE)
                continue;
            struct stack_edge key = {.caller = caller, .callee = rows[i]};
            uint32_t edge = TABLE_INTERN(arena, edges, &key, offsetof(struct stack_edge, total));
            VEC_EXTEND(&scratch, taken_until, edges.count);
            if (place >= taken_until.at[edge]) {
                edges.at[edge].total += order[place].cost;
                taken_until.at[edge] = order[place].end;
            }
            innermost[id] = edge;
        }
        if (innermost[id] != NONE)
            edges.at[innermost[id]].self += view->self[id];
    }
    return edges;
}
