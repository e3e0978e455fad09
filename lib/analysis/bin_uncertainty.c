#include "bin_uncertainty.h"

#include <math.h>

static constexpr double SIGNIFICANT_SHARE = 0.05;

/* The splits of one bin. */
struct bin_parts {
    const struct split *first, *end;
    double cost; /* of the whole bin, also if the filters drop some of its parts */
};

/* Advances `*bin`, which is zero-initialized at first. Returns false after the last bin. */
static bool find_next_bin(const struct view *view, struct bin_parts *bin)
{
    const struct symbolization *symbols = &view->profile->symbols;
    if (!symbols->splits.count || bin->end == symbols->splits.at + symbols->splits.count)
        return false;
    bin->first = bin->end = bin->end ? bin->end : symbols->splits.at;
    double kept_cost = 0, kept_share = 0;
    for (; bin->end < symbols->splits.at + symbols->splits.count &&
           bin->end->bin_stack == bin->first->bin_stack;
         bin->end++) {
        kept_cost += view->self[bin->end->part_stack];
        kept_share += view->self[bin->end->part_stack] != 0 ? bin->end->share : 0;
    }
    bin->cost = kept_share > 0 && kept_share < 1 - 1e-9 ? kept_cost / kept_share : kept_cost;
    return true;
}

static const struct shared_cost *compute_shared_costs(const struct view *view, struct arena *arena)
{
    struct shared_cost *costs = NEW(arena, struct shared_cost, view->rows.count);
    uint32_t *last_bins = arena_indexes(arena, view->rows.count);
    for (struct bin_parts bin = {}; find_next_bin(view, &bin);) {
        bool is_shared = false;
        for (const struct split *split = bin.first; split < bin.end; split++)
            is_shared |= view->leaf_row[split->part_stack] != view->leaf_row[bin.first->part_stack];
        for (const struct split *split = bin.first; is_shared && split < bin.end; split++) {
            const uint32_t row = view->leaf_row[split->part_stack];
            const double part = view->self[split->part_stack];
            costs[row].removable += part;
            costs[row].addable += (last_bins[row] == split->bin_stack ? 0 : bin.cost) - part;
            last_bins[row] = split->bin_stack;
        }
    }
    return costs;
}

static bool is_counted_by_samples(const struct view *view)
{
    return !strcmp(profile_get_text(view->profile, view_metric(view)->counted_by), METRIC_SAMPLES);
}

const struct column *find_saturated_column(const struct view *view)
{
    const uint32_t metric = profile_find_metric(view->profile, METRIC_SATURATED);
    return metric != NONE && is_counted_by_samples(view)
               ? &view->profile->metrics.at[metric].samples
               : nullptr;
}

struct bin_uncertainty compute_bin_uncertainty(const struct view *view, struct arena *arena)
{
    const struct profile *profile = view->profile;
    struct bin_uncertainty uncertainty = {};
    if (!is_counted_by_samples(view))
        return uncertainty;
    if (profile->symbols.splits.count && !view->context_row)
        uncertainty.shared_costs = compute_shared_costs(view, arena);
    const struct column *column = find_saturated_column(view);
    if (!column)
        return uncertainty;
    const double *counts = view_weigh_rows(view, arena, column);
    if (!view->is_relative)
        uncertainty.saturated_total = column_get_magnitude(column);
    for (uint32_t row = 0; view->is_relative && row < view->rows.count; row++)
        uncertainty.saturated_total += counts[row];
    uncertainty.saturated_counts = uncertainty.saturated_total > 0 ? counts : nullptr;
    return uncertainty;
}

enum share_bound get_share_bound(const struct bin_uncertainty *uncertainty, uint32_t row)
{
    if (!uncertainty->saturated_counts)
        return SHARE_ESTIMATE;
    const double count = uncertainty->saturated_counts[row];
    return count <= 0                             ? SHARE_UPPER_BOUND
           : count < uncertainty->saturated_total ? SHARE_UNBOUNDED
                                                  : SHARE_LOWER_BOUND;
}

struct cost_range get_self_cost_range(const struct bin_uncertainty *uncertainty, uint32_t row,
                                      double self)
{
    const struct shared_cost shared =
        uncertainty->shared_costs ? uncertainty->shared_costs[row] : (struct shared_cost){};
    return (struct cost_range){self - shared.removable, row_has_saturated_bin(uncertainty, row)
                                                            ? INFINITY
                                                            : self + shared.addable};
}

static uint32_t get_part_function(const struct profile *profile, const struct split *split)
{
    return profile_get_symbols(profile, profile->stacks.at[split->part_stack].location)->function;
}

struct shared_bins find_shared_bins(const struct view *view)
{
    struct shared_bins shared = {};
    double highest_cost = 0;
    for (struct bin_parts bin = {}; find_next_bin(view, &bin);) {
        const uint32_t function = get_part_function(view->profile, bin.first);
        const struct split *other = bin.first;
        while (other < bin.end && get_part_function(view->profile, other) == function)
            other++;
        if (other == bin.end)
            continue;
        shared.cost += bin.cost;
        if (bin.cost > highest_cost) {
            highest_cost = bin.cost;
            shared.function_ids[0] = function;
            shared.function_ids[1] = get_part_function(view->profile, other);
        }
    }
    shared.is_significant = shared.cost > SIGNIFICANT_SHARE * view->whole;
    return shared;
}

bool has_significant_bin_uncertainty(const struct view *view)
{
    return profile_find_metric(view->profile, METRIC_SATURATED) != NONE ||
           find_shared_bins(view).is_significant;
}
