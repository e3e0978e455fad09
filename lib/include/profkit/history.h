/* The cost of each function over the values of a label, such as commits, and the steps in it. */
#ifndef PROFKIT_HISTORY_H
#define PROFKIT_HISTORY_H

#include <profkit/compare.h>

typedef struct pk_history_options {
    const char *group_by; /* the key of the label whose values are the points; required */
    bool series;          /* write each function's cost at each point, and not the steps */
    /* May be NULL. Compares the newest point with the stable range before it. `percent` is of the
     * total cost per run in that range. */
    pk_gate *gate;
} pk_history_options;

/** Write the history of `inputs`, which are opened as by pk_profile_open() and include a store.
 *  Only what the report needs is read, so `keep` and the `only_` fields of `options` are ignored.
 *  Points are in the order in which each value was first imported. Fails with PK_ERROR_MISMATCH if
 *  there are fewer than two. `options`, `query` and `output` may be NULL. */
PK_API PK_MUST_USE pk_error *
pk_report_history(const char *const *inputs, const pk_open_options *options, const pk_query *query,
                  const pk_history_options *history, const pk_output *output);

#endif
