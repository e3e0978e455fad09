/* Adding runs to a store. The cost depends on those runs, and not on the size of the store. */
#pragma once

#include "names.h"
#include "store.h"

/* In `store_ids`: the run is not added, or is added with the next unused id. */
static constexpr int64_t RUN_ID_SKIP = -2;
static constexpr int64_t RUN_ID_NEXT = -1;

/* Adds runs of the symbolized profile `names->profile`, which retains DIMENSIONS_ALL. `store_ids`
 * has, by run, one of the values above or an id that is not in use; RUN_ID_NEXT is replaced with
 * the id that was assigned. Labels are not written: see labels.h. */
void store_append_runs(struct store *store, struct names *names, int64_t *store_ids, unsigned jobs);

/* A value that increases with the symbols and lines of the run's modules. With equal symbols, it
 * is lower for RUN_IS_RESOLVED_LATE, since the reader had no binary to unwind stacks with. */
int64_t compute_symbol_score(const struct profile *profile, uint32_t run);
