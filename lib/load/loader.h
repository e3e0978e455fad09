/* Reading a list of captures and stores into one profile, on several threads. */
#pragma once

#include "input_list.h"
#include "run_list.h"
#include "symbolizer.h"

struct loader_options {
    struct load_plan plan;
    struct read_options read;
    const struct run_selector *selector;
    struct symbolizer *symbolizer; /* as in find_store_overlaps() */
    /* A truncated or corrupt capture is an error, unless it is a file and the only input. */
    bool rejects_corruption;
    bool keep_going;       /* skip, with a warning, an input that cannot be read */
    bool allows_summaries; /* as in store_load_runs() */
    struct lock_policy lock_policy;
    const pk_listener *listener;
};

/* The result does not depend on the number of threads. Sets `*skipped_count` to the number of
 * inputs that `keep_going` skipped. */
PK_MUST_USE pk_error *load_profile(const struct loader_options *options, const input_vec *inputs,
                                   struct profile *profile, uint32_t *skipped_count);
