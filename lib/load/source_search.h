/* Finding the inputs that another input was derived from, by additive fingerprints. */
#pragma once

#include "arena.h"

struct lineage {
    uint64_t fingerprint;        /* what it contributes as a source; 0 if it cannot be one */
    uint64_t source_fingerprint; /* the sum of its sources' fingerprints; 0 if it is not derived */
    int64_t mtime_ns;            /* no source is newer */
    /* The result. */
    uint32_t source_count; /* 0 if they were not found */
    uint32_t first_source; /* an index into the items */
    bool is_joint;         /* they are the sources of several items together */
};

/* General subset sum is intractable, so this tries the sets that a directory or a shell pattern
 * gives: contiguous ranges in the order of `items` and in mtime order. */
void find_sources(struct lineage *items, uint32_t count);
