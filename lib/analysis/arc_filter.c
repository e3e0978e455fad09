#include "arc_filter.h"

#include "arc_contraction.h"
#include "arc_selection.h"

/* Rounds the calls so that each function's calls, and its recursive calls, have the rounded sum. */
static estimated_arc_vec round_arcs(const struct arc_model *model, struct arena *arena)
{
    SCRATCH(scratch);
    double *carries = NEW(&scratch, double, 2 * (size_t)model->row_count);
    estimated_arc_vec arcs = {};
    VEC_EACH (source, model->arcs) {
        struct estimated_arc arc = *source;
        const size_t row = model->row_of_location[arc.callee];
        const bool is_recursive = arc.site != NONE && model->row_of_location[arc.site] == row;
        double *carry = &carries[2 * row + is_recursive];
        /* The offset keeps the rounding of a half independent of rounding errors. */
        arc.calls = source->calls > 0 ? floor(source->calls + *carry + 0.5 + 1e-6) : 0;
        *carry += source->calls - arc.calls;
        arc.cost = quantize_cost(arc.cost);
        if (arc.calls != 0 || arc.cost != 0)
            VEC_PUSH(arena, arcs, arc);
    }
    return arcs;
}

const struct filter_estimate *estimate_filters(const struct view *view, struct arena *arena)
{
    const struct arc_filter *filter = view->arc_filter;
    const uint32_t stack_count = view->profile->stacks.count;
    ARC_MODEL(model);
    arc_model_init(&model, view);
    struct filter_estimate *estimate = NEW(arena, struct filter_estimate, 1);
    *estimate =
        (struct filter_estimate){NEW(arena, double, stack_count), NEW(arena, double, stack_count),
                                 NEW(arena, double, stack_count)};
    for (uint32_t stack = 0; stack < stack_count; stack++)
        estimate->kept_shares[stack] =
            !(arc_model_get_stack_marks(&model, stack) & MARK_OUTSIDE_MODULES);
    if (filter->has_focus || filter->has_exclude)
        arc_model_select_paths(&model, filter->has_focus, estimate->kept_shares);
    if (filter->has_hide)
        arc_model_contract_hidden(&model, estimate);
    estimate->arcs = round_arcs(&model, arena);
    for (uint32_t row = 0; row < model.row_count; row++)
        if (quantize_cost(model.member_totals[row]) > 0)
            VEC_PUSH(arena, estimate->member_totals,
                     {model.location_of_row[row], quantize_cost(model.member_totals[row])});
    return estimate;
}

const struct profile *add_call_site_stacks(const struct profile *profile, struct arena *arena)
{
    SCRATCH(scratch);
    uint32_t *root_stacks = index_root_stacks(profile, profile->locations.count, &scratch);
    VEC(struct stack) stacks = {};
    VEC_APPEND(arena, stacks, profile->stacks.at, profile->stacks.count);
    VEC_EACH (arc, profile->arcs) {
        const uint32_t site = profile_get_call_site(profile, arc);
        if (site == NONE || root_stacks[site] != NONE)
            continue;
        root_stacks[site] = stacks.count;
        VEC_PUSH(arena, stacks, {NONE, site});
    }
    struct profile *copy = profile_copy_shallow(profile, arena);
    copy->stacks.at = stacks.at;
    copy->stacks.count = stacks.count;
    return copy;
}
