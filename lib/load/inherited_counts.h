/* Detection of runs that repeat the counts which their processes inherited through fork(). A child
 * has its parent's counters but not its timer, so all children write the same histogram. */
#pragma once

#include "builder.h"

#define INHERITED_COUNTS_MESSAGE \
    "the histograms are identical, as when children inherit their parent's counts through " \
    "fork(). Time and calls before the fork are counted once per file, and the children's own " \
    "time was not sampled. Report one file, or record with perf"

struct signed_run {
    const char *path;
    struct count_signature signature; /* zero if the run cannot have inherited counts */
    bool has_inherited_counts;
};

/* Sets `has_inherited_counts` in each of `runs`. */
void find_inherited_counts(struct signed_run *runs, uint32_t run_count);

/* Adds a warning to each such run of `builder`. */
void add_inherited_count_diagnostics(struct profile_builder *builder);
