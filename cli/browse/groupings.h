/* Which groupings a profile has data for. */
#pragma once

#include <profkit/profkit.h>

struct groupings {
    pk_group groups[PK_BY_TAG];
    size_t count;
};

/* Lists PK_BY_FUNCTION and each grouping in which a row of `metric` has a known key. PK_BY_TAG is
 * never listed, since it needs a tag key. */
struct groupings find_groupings(pk_profile *profile, const char *metric);
