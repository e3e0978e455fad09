/* Writing a profile in another tool's format. */
#ifndef PROFKIT_CONVERT_H
#define PROFKIT_CONVERT_H

#include <profkit/report.h>

typedef struct pk_target {
    const char *name;
    bool is_binary; /* not for a terminal */
    unsigned keep;  /* the PK_KEEP_ flags that it makes use of */
    bool has_threads;
    pk_group by; /* if it has none: that of a query that covers it, for `only_query` */
} pk_target;

/** The formats that can be written, one by one; NULL past the last. */
PK_API const pk_target *pk_convert_target(size_t index);

/** Write what `query` keeps of the profile in the format of this name. Of `output`, only the
 *  destination counts. */
PK_API PK_MUST_USE pk_error *pk_convert(pk_profile *profile, const char *target,
                                        const pk_query *query, const pk_output *output);

#endif
