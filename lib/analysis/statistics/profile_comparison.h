/* The comparison of two views: matched functions, in report order, and the gate. */
#pragma once

#include "comparison.h"
#include "matching.h"
#include "side_costs.h"

/* The unit of a normalized comparison. */
#define SHARE_UNIT "percent"

struct change {
    struct match function; /* without a name for the total */
    struct item_comparison statistics;
    struct cost_series costs[SIDES];
};

struct comparison {
    const char *metric, *unit;
    pk_diff_options options;
    bool has_estimates; /* totals from call counts */
    uint32_t run_count[SIDES];
    enum noise_model noise;
    struct change total;
    VEC(struct change) changes; /* the significant ones first; each group by descending size */
    uint32_t significant_count;
    uint32_t *change_of_row[SIDES]; /* by row of that side's view; NONE without a cost */
};

static inline double change_get_amount(const struct change *change)
{
    return difference_get_change(&change->statistics.difference);
}

static inline enum verdict change_get_verdict(const struct change *change)
{
    return change->statistics.difference.verdict;
}

/* "base" or "new". */
const char *get_side_name(unsigned side);

/* Selects the metric `name`, or if that is nullptr a default metric that both profiles have. `*out`
 * is owned by one of the profiles. */
PK_MUST_USE pk_error *choose_common_metric(const struct profile *base,
                                           const struct profile *changed, const char *name,
                                           const char **out);

/* Fails if only one side is mostly unresolved or, with `has_gate`, if a side has no cost. Either
 * would be reported as a change. */
PK_MUST_USE pk_error *comparison_check(const struct view *base, const struct view *changed,
                                       bool has_gate);

/* The views are by function, of one metric, and of profiles read with KEEP_RUNS. */
void comparison_build(struct comparison *comparison, struct arena *arena, const struct view *base,
                      const struct view *changed);

/* The same for any items and costs. It takes over the arrays of `matching`. `is_selected` is by
 * item, or nullptr for all. */
void comparison_build_from_costs(struct comparison *comparison, struct arena *arena,
                                 const struct side_costs costs[SIDES], struct matching matching,
                                 const bool *is_selected);

/* Returns the number of runs a side that would probably show `change` to be real; 0 if no feasible
 * number would. */
uint32_t comparison_estimate_required_runs(const struct comparison *comparison,
                                           const struct change *change);

/* Among the changes within noise whose size exceeds `percent` of the base's total, returns the one
 * that the fewest runs would resolve; or nullptr. */
const struct change *comparison_find_unresolved(const struct comparison *comparison, double percent,
                                                bool increases_only);

struct gate_result {
    enum gate_status status;
    const struct change *change; /* the cause of the status; nullptr if the gate passed */
};

/* `percent` is of the base's total cost per run. */
enum gate_status change_evaluate_gate(const struct comparison *comparison,
                                      const struct change *change, double percent);
struct gate_result comparison_evaluate_gate(const struct comparison *comparison, double percent);
