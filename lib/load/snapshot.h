/* A snapshot: a fully symbolized, immutable profile, which analyses read. */
#pragma once

#include "names.h"
#include "symbolized_profile.h"

struct snapshot {
    struct symbolized_profile symbolized;
    struct names names; /* of `symbolized.profile` */
};

/* Derives a zero-initialized `*snapshot`, which must not be moved afterwards, from `base`. The
 * caller has exclusive access to the binaries. */
void snapshot_init(struct snapshot *snapshot, const struct symbolized_profile *base,
                   bool with_lines, unsigned jobs);

/* The same, by adding METRIC_CALLS to another snapshot. */
void snapshot_init_with_calls(struct snapshot *snapshot, const struct snapshot *base);

/* Leaves it zero-initialized. */
void snapshot_deinit(struct snapshot *snapshot);

static inline const struct profile *snapshot_get_profile(const struct snapshot *snapshot)
{
    return &snapshot->symbolized.profile;
}
