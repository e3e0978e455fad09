/* A query's filters. */
#pragma once

#include "filter_estimate.h"
#include "names.h"

/* Each array is nullptr if the query has no such filter. */
struct filter_result {
    bool *context_kept;            /* by context */
    bool *stack_kept;              /* by stack */
    bool *function_hidden;         /* by function */
    struct arc_filter *arc_filter; /* only if some runs have arcs in place of stacks */
};

/* `profile` is that of `names`, and may have more stacks. */
PK_MUST_USE pk_error *filter_apply(const struct profile *profile, struct names *names,
                                   const pk_query *query, struct arena *arena,
                                   struct filter_result *result);

/* Fails, naming the runs, if a filter needs data that some runs lack. `run_classes` has a bit for
 * each class of runs that has values of the query's metric, and `callerless_classes` for each that
 * cannot answer a stack filter. */
PK_MUST_USE pk_error *filter_check_runs(const struct profile *profile, const pk_query *query,
                                        unsigned run_classes, unsigned callerless_classes);

/* Fails if `query` selects CPUs and a sample of `metric` has none. */
PK_MUST_USE pk_error *filter_check_metric(const struct profile *profile, const pk_query *query,
                                          const struct metric *metric);
