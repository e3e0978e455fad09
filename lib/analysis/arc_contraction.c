#include "arc_contraction.h"

struct contraction {
    struct arc_model *model;
    struct filter_estimate *estimate;
    struct arc_shares shares;
    uint32_t *stack_of_site;         /* by location */
    estimated_arc_vec *pending_arcs; /* by the unit of their site; their callees are final */
    estimated_arc_vec final_arcs;
    struct arena arena;
};

struct pooled_arc {
    uint32_t callee;   /* a location */
    uint32_t is_inner; /* with `callee`, the key */
    double calls, cost;
};

/* What the hidden code of one unit passes to its callers. */
struct hidden_pool {
    double self;
    double cost;                    /* `self`, and that of the arcs that leave the unit */
    double inner_calls, inner_cost; /* of the arcs to the unit's visible members */
    TABLE(struct pooled_arc) arcs;
};

static bool is_hidden_site(const struct arc_model *model, uint32_t site)
{
    return site != NONE && (model->locations[site].marks & MARK_HIDDEN);
}

static bool has_hidden_callee(const struct arc_model *model, const struct estimated_arc *arc)
{
    return model->locations[arc->callee].function_marks & MARK_HIDDEN;
}

/* Whether a share of the pool of its callee's unit may go to the site of `arc`. */
static bool is_receiver(const struct arc_model *model, const struct estimated_arc *arc)
{
    return has_hidden_callee(model, arc) && arc->site != NONE &&
           !(arc->is_inner && is_hidden_site(model, arc->site));
}

static void add_pending_arc(struct contraction *contraction, struct estimated_arc arc)
{
    if (arc.calls == 0 && arc.cost == 0)
        return;
    if (is_hidden_site(contraction->model, arc.site))
        VEC_PUSH(&contraction->arena,
                 contraction->pending_arcs[arc_model_get_unit(contraction->model, arc.site)], arc);
    else
        VEC_PUSH(&contraction->model->arena, contraction->final_arcs, arc);
}

static struct hidden_pool collect_pool(const struct contraction *contraction, uint32_t unit,
                                       struct arena *arena)
{
    const struct arc_model *model = contraction->model;
    struct hidden_pool pool = {};
    GROUP_EACH(row, model->members, unit)
    GROUP_EACH(stack, contraction->shares.stacks, row)
    if (arc_model_get_stack_marks(model, stack) & MARK_HIDDEN)
        pool.self += model->self[stack] + contraction->estimate->received_costs[stack];
    pool.cost = pool.self;
    VEC_EACH (arc, contraction->pending_arcs[unit]) {
        const struct pooled_arc key = {arc->callee, arc->is_inner};
        const uint32_t id =
            TABLE_INTERN(arena, pool.arcs, &key, offsetof(struct pooled_arc, calls));
        pool.arcs.at[id].calls += arc->calls;
        pool.arcs.at[id].cost += arc->cost;
        *(arc->is_inner ? &pool.inner_cost : &pool.cost) += arc->cost;
        pool.inner_calls += arc->is_inner ? arc->calls : 0;
    }
    return pool;
}

/* Where visible members of a cycle call hidden ones, all calls of hidden members share the pool: by
 * cost if the inner ones have costs, and else by count. An arc into the cycle takes at most its own
 * cost, and the inner arcs take the rest. */
static void divide_cycle_pool(struct contraction *contraction, uint32_t unit, double pool_cost)
{
    const struct arc_model *model = contraction->model;
    double *shares = contraction->shares.arc_shares;
    double costs[2] = {}, calls[2] = {}; /* by is_inner */
    GROUP_EACH(id, contraction->shares.incoming, unit)
    {
        const struct estimated_arc *arc = &model->arcs.at[id];
        costs[arc->is_inner] += is_receiver(model, arc) ? arc->cost : 0;
        calls[arc->is_inner] += is_receiver(model, arc) ? arc->calls : 0;
    }
    const double *weights = costs[true] > 0 ? costs : calls;
    double inner_share = 1;
    for (int is_inner = false; is_inner <= true && weights[true] > 0; is_inner++) {
        GROUP_EACH(id, contraction->shares.incoming, unit)
        {
            const struct estimated_arc *arc = &model->arcs.at[id];
            const double weight = weights == costs ? arc->cost : arc->calls;
            if (!is_receiver(model, arc) || arc->is_inner != is_inner)
                continue;
            shares[id] = is_inner ? inner_share * weight / weights[true]
                                  : fmin(weight / (weights[false] + weights[true]),
                                         pool_cost > 0 ? arc->cost / pool_cost : 1);
            inner_share -= is_inner ? 0 : shares[id];
        }
    }
}

/* Replaces `arc` with `share` of the pool. The rest of its cost was spent in visible code of the
 * unit: other members, or functions that were inlined. */
static void charge_receiver(struct contraction *contraction, const struct estimated_arc *arc,
                            double share, const struct hidden_pool *pool, bool has_visible_cost)
{
    contraction->estimate->received_costs[contraction->stack_of_site[arc->site]] +=
        share * pool->self;
    const double rest = has_visible_cost ? fmax(arc->cost - share * pool->cost, 0) : 0;
    VEC_EACH (pooled, pool->arcs) {
        const double cost = !pooled->is_inner      ? share * pooled->cost
                            : pool->inner_cost > 0 ? rest * pooled->cost / pool->inner_cost
                                                   : rest * pooled->calls / pool->inner_calls;
        add_pending_arc(contraction,
                        (struct estimated_arc){arc->site, pooled->callee, share * pooled->calls,
                                               cost, pooled->is_inner && arc->is_inner});
    }
    if (pool->inner_cost == 0 && pool->inner_calls == 0)
        add_pending_arc(contraction,
                        (struct estimated_arc){arc->site, arc->callee, 0, rest, arc->is_inner});
}

static void add_retained_arc(struct contraction *contraction, struct estimated_arc arc,
                             double share)
{
    arc.calls *= share;
    arc.cost *= share;
    VEC_PUSH(&contraction->model->arena, contraction->final_arcs, arc);
}

/* Leaves `share` of the pool with the hidden code itself. */
static void retain_share(struct contraction *contraction, uint32_t unit, double share)
{
    struct arc_model *model = contraction->model;
    GROUP_EACH(row, model->members, unit)
    {
        if (arc_model_get_row_marks(model, row) & MARK_HIDDEN)
            model->member_totals[row] *= share;
        GROUP_EACH(stack, contraction->shares.stacks, row)
        {
            if (arc_model_get_stack_marks(model, stack) & MARK_HIDDEN) {
                contraction->estimate->moved_shares[stack] = 1 - share;
                contraction->estimate->received_costs[stack] *= share;
            }
        }
    }
    if (share == 0)
        return;
    VEC_EACH (arc, contraction->pending_arcs[unit])
        add_retained_arc(contraction, *arc, share);
    GROUP_EACH(id, contraction->shares.incoming, unit)
    if (model->arcs.at[id].site == NONE && has_hidden_callee(model, &model->arcs.at[id]))
        add_retained_arc(contraction, model->arcs.at[id], 1);
}

static void contract_unit(struct contraction *contraction, uint32_t unit)
{
    const struct arc_model *model = contraction->model;
    SCRATCH(scratch);
    const struct hidden_pool pool = collect_pool(contraction, unit, &scratch);
    divide_cycle_pool(contraction, unit, pool.cost);
    const double unit_cost = contraction->shares.unit_costs[unit];
    const bool has_visible_cost = unit_cost > 0 && snap_share(pool.cost / unit_cost) < 1;
    double retained_share = 1;
    GROUP_EACH(id, contraction->shares.incoming, unit)
    {
        if (!is_receiver(model, &model->arcs.at[id]))
            continue;
        charge_receiver(contraction, &model->arcs.at[id], contraction->shares.arc_shares[id], &pool,
                        has_visible_cost);
        retained_share -= contraction->shares.arc_shares[id];
    }
    retain_share(contraction, unit, snap_share(retained_share));
}

void arc_model_contract_hidden(struct arc_model *model, struct filter_estimate *estimate)
{
    struct contraction contraction = {model, estimate};
    struct arena *arena = &contraction.arena;
    ARENA_GUARD(arena);
    contraction.shares = arc_model_compute_shares(model, arena);
    contraction.stack_of_site = index_root_stacks(model->profile, model->location_count, arena);
    contraction.pending_arcs = NEW(arena, estimated_arc_vec, model->unit_count);
    VEC_EACH (arc, model->arcs)
        if (!has_hidden_callee(model, arc))
            add_pending_arc(&contraction, *arc);
    for (uint32_t unit = 0; unit < model->unit_count; unit++)
        contract_unit(&contraction, unit);
    model->arcs = contraction.final_arcs;
}
