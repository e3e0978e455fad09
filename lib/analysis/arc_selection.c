/* The paths through focused code are those that avoid the excluded code, minus those that avoid
 * both. So one computation serves: what remains if a set of marks blocks a path. */
#include "arc_selection.h"

struct path_pass {
    const struct arc_model *model;
    const struct arc_shares *shares;
    uint8_t blocking_marks;
    double *entry_shares;    /* by unit: of the paths into it that are not blocked above it */
    double *member_shares;   /* by row: of the paths into its unit that reach it unblocked */
    double *unblocked_costs; /* by row: the part of its own cost that is not blocked below it */
    double *exit_shares;     /* by unit: of its cost that is not blocked in or below it */
    bool *leads_to_focus;    /* by unit */
    struct arena *arena;
};

/* The sums over the passes. */
struct path_sums {
    double *stack_shares, *cost_shares, *call_shares, *member_totals;
};

static uint8_t get_arc_marks(const struct arc_model *model, const struct estimated_arc *arc)
{
    return model->locations[arc->callee].function_marks |
           (arc->site == NONE ? 0 : model->locations[arc->site].marks);
}

/* The share of the paths through `arc` that are not blocked at or above it. */
static double get_unblocked_share(const struct path_pass *pass, const struct estimated_arc *arc)
{
    if (get_arc_marks(pass->model, arc) & pass->blocking_marks)
        return 0;
    if (arc->site == NONE)
        return 1;
    const uint32_t row = pass->model->row_of_location[arc->site];
    return pass->entry_shares[pass->model->unit_of_row[row]] * pass->member_shares[row];
}

/* The share of the other members' costs that the total of `row` includes. Call counts give none. */
static double get_covered_share(const struct path_pass *pass, uint32_t row)
{
    const double own = pass->shares->row_costs[row];
    const double others = pass->shares->unit_costs[pass->model->unit_of_row[row]] - own;
    return others > 0 ? snap_share((pass->model->member_totals[row] - own) / others) : 0;
}

/* The share of the paths into a cycle that avoid its blocking members, given that they do not enter
 * at one. Members that one filter matches tend to call each other, so the costliest stands for all.
 */
static double get_cycle_share(const struct path_pass *pass, uint32_t unit, double *entered_shares)
{
    const struct arc_model *model = pass->model;
    GROUP_EACH(id, pass->shares->incoming, unit)
    entered_shares[model->row_of_location[model->arcs.at[id].callee]] +=
        pass->shares->arc_shares[id];
    double excluded_share = 0, focused_share = 0;
    GROUP_EACH(row, model->members, unit)
    {
        const uint8_t marks = arc_model_get_row_marks(model, row) & pass->blocking_marks;
        double *share = marks & MARK_EXCLUDED ? &excluded_share : &focused_share;
        if (marks && snap_share(entered_shares[row]) < 1)
            *share = fmax(*share, snap_share((get_covered_share(pass, row) - entered_shares[row]) /
                                             (1 - entered_shares[row])));
    }
    return (1 - excluded_share) * (1 - focused_share);
}

static void reach_member(struct path_pass *pass, index_vec *queue, uint32_t row, double share)
{
    if (pass->member_shares[row] != 0 ||
        (arc_model_get_row_marks(pass->model, row) & pass->blocking_marks))
        return;
    pass->member_shares[row] = share;
    VEC_PUSH(pass->arena, *queue, row);
}

/* Gives `share` to the members of `unit` that an unblocked path reaches. */
static void reach_members(struct path_pass *pass, uint32_t unit, double share, index_vec *queue)
{
    const struct arc_model *model = pass->model;
    queue->count = 0;
    GROUP_EACH(row, model->members, unit)
    if (pass->shares->root_shares[unit] > 0)
        reach_member(pass, queue, row, share);
    GROUP_EACH(id, pass->shares->incoming, unit)
    if (!model->arcs.at[id].is_inner && get_unblocked_share(pass, &model->arcs.at[id]) > 0)
        reach_member(pass, queue, model->row_of_location[model->arcs.at[id].callee], share);
    for (uint32_t next = 0; next < queue->count; next++) {
        GROUP_EACH(id, pass->shares->outgoing, queue->at[next])
        {
            const struct estimated_arc *arc = &model->arcs.at[id];
            if (arc->is_inner && !(get_arc_marks(model, arc) & pass->blocking_marks))
                reach_member(pass, queue, model->row_of_location[arc->callee], share);
        }
    }
}

static void propagate_to_callees(struct path_pass *pass)
{
    const struct arc_model *model = pass->model;
    double *entered_shares = NEW(pass->arena, double, model->row_count);
    index_vec queue = {};
    for (uint32_t unit = model->unit_count; unit--;) {
        double entry_share = pass->shares->root_shares[unit];
        GROUP_EACH(id, pass->shares->incoming, unit)
        entry_share +=
            pass->shares->arc_shares[id] * get_unblocked_share(pass, &model->arcs.at[id]);
        pass->entry_shares[unit] = snap_share(entry_share);
        const double cycle_share = get_cycle_share(pass, unit, entered_shares);
        if (cycle_share > 0)
            reach_members(pass, unit, cycle_share, &queue);
    }
}

static void sum_unblocked_costs(struct path_pass *pass, uint32_t unit, uint32_t row)
{
    const struct arc_model *model = pass->model;
    const uint8_t focus_mark = pass->blocking_marks & MARK_FOCUSED;
    bool *leads_to_focus = &pass->leads_to_focus[unit];
    *leads_to_focus |= (arc_model_get_row_marks(model, row) & focus_mark) != 0;
    GROUP_EACH(stack, pass->shares->stacks, row)
    {
        const uint8_t marks = arc_model_get_stack_marks(model, stack);
        pass->unblocked_costs[row] += marks & pass->blocking_marks ? 0 : model->self[stack];
        *leads_to_focus |= model->self[stack] != 0 && (marks & focus_mark);
    }
    GROUP_EACH(id, pass->shares->outgoing, row)
    {
        const struct estimated_arc *arc = &model->arcs.at[id];
        const uint8_t marks = get_arc_marks(model, arc);
        const uint32_t callee_unit = arc_model_get_unit(model, arc->callee);
        if (!arc->is_inner && !(marks & pass->blocking_marks))
            pass->unblocked_costs[row] += arc->cost * pass->exit_shares[callee_unit];
        if (!(marks & MARK_EXCLUDED))
            *leads_to_focus |= (marks & focus_mark) || pass->leads_to_focus[callee_unit];
    }
}

static double sum_unit_cost(const struct path_pass *pass, uint32_t unit)
{
    double cost = 0;
    GROUP_EACH(row, pass->model->members, unit)
    cost += pass->member_shares[row] * pass->unblocked_costs[row];
    return cost;
}

static void propagate_to_callers(struct path_pass *pass)
{
    for (uint32_t unit = 0; unit < pass->model->unit_count; unit++) {
        GROUP_EACH(row, pass->model->members, unit)
        sum_unblocked_costs(pass, unit, row);
        const double cost = pass->shares->unit_costs[unit];
        pass->exit_shares[unit] = cost > 0 ? sum_unit_cost(pass, unit) / cost : 1;
    }
}

static void add_unit_sums(struct path_sums *sums, const struct path_pass *pass, uint32_t unit,
                          double sign)
{
    const struct arc_model *model = pass->model;
    const double entry_share = sign * pass->entry_shares[unit],
                 unit_cost = sum_unit_cost(pass, unit);
    GROUP_EACH(row, model->members, unit)
    {
        GROUP_EACH(stack, pass->shares->stacks, row)
        if (!(arc_model_get_stack_marks(model, stack) & pass->blocking_marks))
            sums->stack_shares[stack] += entry_share * pass->member_shares[row];
        const double own = pass->member_shares[row] * pass->unblocked_costs[row];
        if (model->member_totals[row] != 0 && pass->member_shares[row] != 0)
            sums->member_totals[row] +=
                entry_share * (own + get_covered_share(pass, row) * (unit_cost - own));
    }
    GROUP_EACH(id, pass->shares->incoming, unit)
    {
        const double share = sign * get_unblocked_share(pass, &model->arcs.at[id]);
        sums->cost_shares[id] += share * pass->exit_shares[unit];
        sums->call_shares[id] += pass->leads_to_focus[unit] ? 0 : share;
    }
}

/* Adds, times `sign`, what the paths without any of `blocking_marks` contribute. */
static void add_unblocked_paths(struct path_sums *sums, const struct arc_model *model,
                                const struct arc_shares *shares, uint8_t blocking_marks,
                                double sign)
{
    SCRATCH(scratch);
    struct path_pass pass = {model,
                             shares,
                             blocking_marks,
                             .entry_shares = NEW(&scratch, double, model->unit_count),
                             .member_shares = NEW(&scratch, double, model->row_count),
                             .unblocked_costs = NEW(&scratch, double, model->row_count),
                             .exit_shares = NEW(&scratch, double, model->unit_count),
                             .leads_to_focus = NEW(&scratch, bool, model->unit_count),
                             .arena = &scratch};
    propagate_to_callees(&pass);
    propagate_to_callers(&pass);
    for (uint32_t unit = 0; unit < model->unit_count; unit++)
        add_unit_sums(sums, &pass, unit, sign);
}

void arc_model_select_paths(struct arc_model *model, bool has_focus, double *kept_shares)
{
    SCRATCH(scratch);
    const struct arc_shares shares = arc_model_compute_shares(model, &scratch);
    struct path_sums sums = {NEW(&scratch, double, model->profile->stacks.count),
                             NEW(&scratch, double, model->arcs.count),
                             NEW(&scratch, double, model->arcs.count),
                             NEW(&model->arena, double, model->row_count)};
    add_unblocked_paths(&sums, model, &shares, MARK_EXCLUDED, 1);
    if (has_focus)
        add_unblocked_paths(&sums, model, &shares, MARK_EXCLUDED | MARK_FOCUSED, -1);
    for (uint32_t stack = 0; stack < model->profile->stacks.count; stack++) {
        kept_shares[stack] *= snap_share(sums.stack_shares[stack]);
        model->self[stack] *= snap_share(sums.stack_shares[stack]);
    }
    for (uint32_t id = 0; id < model->arcs.count; id++) {
        model->arcs.at[id].cost *= snap_share(sums.cost_shares[id]);
        model->arcs.at[id].calls *= snap_share(sums.call_shares[id]);
    }
    model->member_totals = sums.member_totals;
}
