#include "view_data.h"

#include <math.h>

double column_get_magnitude(const struct column *column)
{
    double sum = 0;
    VEC_EACH (total, column->totals)
        sum += fabs((double)*total);
    return sum;
}

/* By stack, with the context filter only. */
static double *sum_by_stack(const struct view *view, struct arena *arena, value_vec values)
{
    const struct profile *profile = view->profile;
    double *weights = NEW(arena, double, profile->stacks.count);
    for (uint32_t id = 0; id < values.count; id++)
        if (view_keeps_context(view, profile->samples.at[id].context))
            weights[profile->samples.at[id].stack] += (double)values.at[id];
    double share_left = 1;
    VEC_EACH (split, profile->symbols.splits) {
        bool last = split + 1 == split_end_ || split[1].bin_stack != split->bin_stack;
        double left = weights[split->bin_stack];
        double part = last ? left : quantize_cost(left * split->share / share_left);
        weights[split->part_stack] += part;
        weights[split->bin_stack] -= part;
        share_left = last ? 1 : share_left - split->share;
    }
    return weights;
}

static bool is_selected_stack(const struct view *view, uint32_t stack)
{
    return !view->stack_selected || view->stack_selected[stack];
}

/* Adds the values of `column` in the runs of `run_class`. What hidden functions pass on is known in
 * the view's metric, and is taken to be proportional in any other column. */
static void add_class_weights(double *weights, const struct view *view, const struct column *column,
                              unsigned run_class)
{
    const struct profile *profile = view->profile;
    const struct filter_estimate *estimate = view->estimates[run_class];
    const struct column values = {profile_get_class_totals(profile, column, run_class)};
    const struct column costs = {
        profile_get_class_totals(profile, &view_metric(view)->samples, run_class)};
    const double magnitude = column_get_magnitude(&costs);
    const double scale = magnitude > 0 ? column_get_magnitude(&values) / magnitude : 0;
    SCRATCH(scratch);
    const double *sums = sum_by_stack(view, &scratch, values.totals);
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        if (!estimate)
            weights[id] += view_keeps_stack(view, id) ? sums[id] : 0;
        else if (is_selected_stack(view, id))
            weights[id] += quantize_cost(sums[id] * estimate->kept_shares[id] *
                                             (1 - estimate->moved_shares[id]) +
                                         scale * estimate->received_costs[id]);
    }
}

double *view_weigh_stacks(const struct view *view, struct arena *arena, const struct column *column)
{
    const struct profile *profile = view->profile;
    if (view->estimated_classes) {
        double *weights = NEW(arena, double, profile->stacks.count);
        for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++)
            if (profile->run_classes >> run_class & 1)
                add_class_weights(weights, view, column, run_class);
        return weights;
    }
    double *weights = sum_by_stack(view, arena, column->totals);
    for (uint32_t id = 0; view->stack_kept && id < profile->stacks.count; id++)
        weights[id] = view->stack_kept[id] ? weights[id] : 0;
    return weights;
}

/* By stack: the share of its cost that the view has anywhere, be it in a caller. */
static double *compute_shown_shares(const struct view *view, const struct filter_estimate *estimate,
                                    struct arena *arena)
{
    const struct profile *profile = view->profile;
    double received = 0, selected = 0, *shares = NEW(arena, double, profile->stacks.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        received += estimate->received_costs[id];
        selected += is_selected_stack(view, id) ? estimate->received_costs[id] : 0;
    }
    for (uint32_t id = 0; id < profile->stacks.count; id++)
        shares[id] = estimate->kept_shares[id] *
                     ((1 - estimate->moved_shares[id]) * is_selected_stack(view, id) +
                      estimate->moved_shares[id] * (received > 0 ? selected / received : 0));
    VEC_EACH (split, profile->symbols.splits)
        shares[split->bin_stack] = 0;
    VEC_EACH (split, profile->symbols.splits)
        shares[split->bin_stack] += split->share * shares[split->part_stack];
    return shares;
}

/* `estimate` may be nullptr. */
static void add_context_weights(double *rows, const struct view *view, value_vec values,
                                const struct filter_estimate *estimate)
{
    SCRATCH(scratch);
    const double *shares = estimate ? compute_shown_shares(view, estimate, &scratch) : nullptr;
    for (uint32_t id = 0; id < values.count; id++) {
        const struct sample *sample = &view->profile->samples.at[id];
        if (view_keeps_context(view, sample->context) &&
            (shares || view_keeps_stack(view, sample->stack)))
            rows[view->context_row[sample->context]] +=
                shares ? quantize_cost((double)values.at[id] * shares[sample->stack])
                       : (double)values.at[id];
    }
}

double *view_weigh_rows(const struct view *view, struct arena *arena, const struct column *column)
{
    const struct profile *profile = view->profile;
    double *rows = NEW(arena, double, view->rows.count);
    if (view->context_row) {
        if (!view->estimated_classes)
            add_context_weights(rows, view, column->totals, nullptr);
        for (unsigned run_class = 0; view->estimated_classes && run_class < RUN_CLASS_COUNT;
             run_class++)
            add_context_weights(rows, view, profile_get_class_totals(profile, column, run_class),
                                view->estimates[run_class]);
        return rows;
    }
    SCRATCH(scratch);
    const double *stacks = column == &view_metric(view)->samples
                               ? view->self
                               : view_weigh_stacks(view, &scratch, column);
    for (uint32_t id = 0; id < profile->stacks.count; id++)
        rows[view->leaf_row[id]] += stacks[id];
    return rows;
}

const struct column *view_sample_counts(const struct view *view)
{
    const struct profile *profile = view->profile;
    uint32_t metric =
        profile_find_metric(profile, profile_get_text(profile, view_metric(view)->counted_by));
    return metric == NONE ? nullptr : &profile->metrics.at[metric].samples;
}

double view_sample_total(const struct view *view)
{
    const struct column *counts = view_sample_counts(view);
    return counts ? column_get_magnitude(counts) : NAN;
}

static int compare_text(const struct profile *profile, string_id a, string_id b)
{
    return a == b ? 0 : strcmp(profile_get_text(profile, a), profile_get_text(profile, b));
}

int compare_functions(const void *context, uint32_t left, uint32_t right)
{
    const struct profile *profile = context;
    if (left == right || left == NONE || right == NONE)
        return ORDER(left, right);
    const struct function *a = &profile->functions.at[left], *b = &profile->functions.at[right];
    int order = compare_text(profile, a->name, b->name);
    order = order ? order : compare_text(profile, a->scope, b->scope);
    order = order ? order : ORDER(a->instance, b->instance);
    return order ? order : compare_text(profile, a->module, b->module);
}

int compare_row_keys(const struct view *view, uint32_t left, uint32_t right)
{
    const struct profile *profile = view->profile;
    const struct row_key *a = &view->rows.at[left], *b = &view->rows.at[right];
    int order = compare_functions(profile, a->function, b->function);
    order = order ? order : compare_text(profile, a->module, b->module);
    order = order ? order : compare_text(profile, a->file, b->file);
    order = order ? order
                  : (a->name == b->name
                         ? 0
                         : strcmp(view_get_row_name(view, left), view_get_row_name(view, right)));
    order = order ? order : ORDER(a->line, b->line);
    order = order ? order : ORDER(a->number, b->number);
    return order ? order : ORDER(a->address, b->address);
}
