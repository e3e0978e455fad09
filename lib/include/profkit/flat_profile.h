/* The flat profile as data. result.h has the rules for ownership, lifetime and failure. */
#ifndef PROFKIT_FLAT_PROFILE_H
#define PROFKIT_FLAT_PROFILE_H

#include <profkit/result.h>

typedef struct pk_flat_profile pk_flat_profile;

typedef struct pk_flat_row {
    const pk_row_key *key;
    double self, total;
    double sample_count;            /* of `self` */
    int64_t calls, recursive_calls; /* from other rows, and from itself */
    /* Over the runs that have both costs and call counts. */
    double self_per_call, total_per_call;
    /* Of `self` over the runs, if the query has `spread`. */
    double minimum, median, maximum;
    /* A value for each of the summary's columns. The first are `self` and `total`. */
    const double *self_by_column, *total_by_column;
    /* The range of `self` that histogram bins allow, without sampling error: a bin may be shared
     * with other rows, and `self_high` is infinite if one is saturated. NaN for a ratio, and in the
     * line costs of a function. */
    double self_low, self_high;
} pk_flat_row;

/** The rows of pk_report_flat(), by descending self cost; it fails as that does. `flags` is 0 or
 *  PK_WITH_SOURCE_LOCATIONS. The caller releases `*out`, before `profile`. */
PK_API PK_MUST_USE pk_error *pk_flat_profile_create(pk_profile *profile, const pk_query *query,
                                                    unsigned flags, pk_flat_profile **out);
PK_API void pk_flat_profile_destroy(pk_flat_profile *flat);

PK_API const pk_summary *pk_flat_profile_get_summary(const pk_flat_profile *flat);
PK_API size_t pk_flat_profile_get_row_count(const pk_flat_profile *flat);
/** NULL if `index` is out of range. */
PK_API const pk_flat_row *pk_flat_profile_get_row(const pk_flat_profile *flat, size_t index);

#endif
