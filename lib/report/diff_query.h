/* The steps from two profile handles to their comparison, which the text report and the result
 * object share. */
#pragma once

#include "heading.h"
#include "listing.h"
#include "profile_comparison.h"
#include "profile_handle.h"

struct diff_query {
    pk_query query;               /* by line or function, with the metric that both sides have */
    const char *unescaped_module; /* the caller's `module` */
    pk_profile *handles[SIDES];
    struct snapshot *snapshots[SIDES];
    struct view views[SIDES];
    struct code_listing listings[SIDES]; /* the source files that were read */
};

void diff_query_deinit(struct diff_query *diff);
#define DIFF_QUERY(name) CLEANUP(diff_query_deinit) struct diff_query name = {}

/* Checks both load plans and builds the views. `arena` must outlive `diff`. */
PK_MUST_USE pk_error *diff_query_init(struct diff_query *diff, struct arena *arena,
                                      pk_profile *base, pk_profile *changed, const pk_query *query);

/* Applies the query's `function` to the views, and compares them. */
PK_MUST_USE pk_error *diff_query_compare(struct diff_query *diff, struct arena *arena,
                                         bool has_gate, struct comparison *comparison);

/* Compares the functions' self costs, whatever the query's cost. The views are by function. */
PK_MUST_USE pk_error *diff_query_compare_self_costs(const struct diff_query *diff,
                                                    struct arena *arena,
                                                    struct comparison *comparison);

/* Replaces the functions of `matching` with their lines, and adds their sources to `listings`. */
PK_MUST_USE pk_error *diff_query_split_by_line(const struct diff_query *diff,
                                               struct matching *matching,
                                               struct code_listing listings[SIDES],
                                               struct arena *arena);

/* The self costs of the items of `matching`, prepared for normalization if the query has it. */
PK_MUST_USE pk_error *diff_query_compute_costs(const struct diff_query *diff,
                                               const struct matching *matching, struct arena *arena,
                                               struct side_costs costs[SIDES]);

/* The warnings on one side that only a comparison has. */
note_vec list_comparison_warnings(const struct view *view, pk_cost cost, struct arena *arena);

/* Passes all warnings on both sides to the page's listener. */
void report_side_warnings(struct page *page, const struct diff_query *diff);
