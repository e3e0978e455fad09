/* The sum of a dictionary's runs. It is stored like a run, and a report that selects all of those
 * runs and needs no value of a single one reads it in their place. */
#pragma once

#include "profile.h"

/* The value of `run` in the rows of the sum. */
static inline int64_t get_sum_run_id(int64_t dictionary_id)
{
    return -dictionary_id;
}

/* Returns a copy of `profile` whose only entries are the sums of those of `runs`, as the first of
 * them. Returns nullptr if the runs differ in class or default metric, or if the sum would save
 * little. */
const struct profile *create_run_sum(struct arena *arena, const struct profile *profile,
                                     const index_vec *runs);
