/* Adding the source text and instructions of sampled functions to a store. */
#pragma once

#include "profile_handle.h"
#include "run_list.h"

/* Copies the items that the runs of `handle` have in the stores that they were read from. With
 * `reads_files`, also embeds from source files and binaries. `store_ids` has each run's id in
 * `store`, or a negative value to skip it. The caller holds the only reference to `handle`. */
PK_MUST_USE pk_error *embed_imported_runs(struct store *store, pk_profile *handle,
                                          const int64_t *store_ids, bool reads_files);

/* Embeds for the selected runs of `store`, with the binaries and source directories of `handle`. */
PK_MUST_USE pk_error *embed_stored_runs(struct store *store, pk_profile *handle,
                                        const struct run_selector *selector);
