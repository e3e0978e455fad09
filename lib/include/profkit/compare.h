/* Many runs, and two sets of them. Open the profiles with PK_KEEP_RUNS, and for the metric "calls"
 * with PK_KEEP_CALLS; otherwise these reports fail with PK_ERROR_USAGE. */
#ifndef PROFKIT_COMPARE_H
#define PROFKIT_COMPARE_H

#include <profkit/report.h>

/** A row for each run, with outliers marked. */
PK_API PK_MUST_USE pk_error *pk_report_runs(pk_profile *profile, const pk_query *query,
                                            const pk_output *output);

typedef struct pk_gate {
    double percent; /* of the base's total cost per run */
    bool failed;    /* set: a function or the total is slower beyond noise, and by more than that */
} pk_gate;

/** What changed from `base` to `changed`, beyond noise. `gate` may be NULL. */
PK_API PK_MUST_USE pk_error *pk_report_diff(pk_profile *base, pk_profile *changed,
                                            const pk_query *query, const pk_output *output,
                                            pk_gate *gate);

/** Whether `path` is an executable or a library, which as an input only supplies symbols. */
PK_API bool pk_is_binary(const char *path);

#endif
