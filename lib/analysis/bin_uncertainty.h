/* What a histogram leaves unknown, whatever its sample count: the true count of a saturated bin,
 * and the division of a bin among the rows that share it. */
#pragma once

#include "saturation.h"
#include "view.h"

/* What the shown share of a row is, relative to its true share. */
enum share_bound {
    SHARE_ESTIMATE,
    SHARE_LOWER_BOUND, /* it has all the saturated bins */
    SHARE_UPPER_BOUND, /* it has none of them */
    SHARE_UNBOUNDED,   /* it has some */
};

/* By how much the self cost of a row may be lower or higher, because it shares bins. */
struct shared_cost {
    double removable, addable;
};

struct bin_uncertainty {
    const struct shared_cost *shared_costs; /* by row; nullptr if no bin is split */
    /* By row: its part of `saturated_total`. nullptr if no bin in the view's 100% is saturated. */
    const double *saturated_counts;
    double saturated_total;
};

/* The column of METRIC_SATURATED; nullptr if no saturated bin limits the view's metric. */
const struct column *find_saturated_column(const struct view *view);

struct bin_uncertainty compute_bin_uncertainty(const struct view *view, struct arena *arena);

static inline bool row_has_saturated_bin(const struct bin_uncertainty *uncertainty, uint32_t row)
{
    return uncertainty->saturated_counts && uncertainty->saturated_counts[row] > 0;
}

enum share_bound get_share_bound(const struct bin_uncertainty *uncertainty, uint32_t row);

struct cost_range {
    double low, high; /* `high` is infinite for a row with a saturated bin */
};

/* `self` is the self cost of `row`. The range excludes sampling error. */
struct cost_range get_self_cost_range(const struct bin_uncertainty *uncertainty, uint32_t row,
                                      double self);

/* The bins that several functions share, whatever the rows of the view are. */
struct shared_bins {
    double cost;
    bool is_significant;
    uint32_t function_ids[2]; /* two that share the costliest bin; valid if `cost` is not 0 */
};

struct shared_bins find_shared_bins(const struct view *view);

/* Whether any bin of the profile is saturated, or the shared ones are significant. */
bool has_significant_bin_uncertainty(const struct view *view);
