/* Counting a run once when a store among the inputs holds it and another input does too. */
#pragma once

#include "input_list.h"
#include "run_list.h"
#include "symbolizer.h"

/* What not to read of one input. */
struct input_exclusion {
    bool is_excluded;   /* a capture that a store holds */
    run_id_vec run_ids; /* of a store: runs that another input holds, in ascending order */
};

/* Sets `*exclusions`, in `arena`, to one for each input, or to nullptr if no input is a store that
 * could overlap another. A store that is named twice counts twice, and one that cannot be read is
 * left to the loader. `symbolizer` has the user's binaries, and no matches yet. */
void find_store_overlaps(const input_vec *inputs, const struct run_selector *selector,
                         struct lock_policy lock_policy, struct symbolizer *symbolizer,
                         struct arena *arena, const struct input_exclusion **exclusions);
