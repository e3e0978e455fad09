/* Reading runs from a store, and writing them back. */
#pragma once

#include "builder.h"
#include "load.h"
#include "run_list.h"
#include "snapshot.h"

/* Reads the runs `run_ids`, which ascend, of a store of any format version. */
PK_MUST_USE pk_error *read_stored_runs(struct store *store, const run_id_vec *run_ids,
                                       struct store_load_options options,
                                       struct profile_builder *builder);

/* Reads them with DIMENSIONS_ALL. */
PK_MUST_USE pk_error *load_stored_profile(struct store *store, const run_id_vec *run_ids,
                                          struct profile *profile);

/* Replaces runs of `store` with those of `profile`, which were loaded from it. */
void rewrite_stored_runs(struct store *store, const struct symbolized_profile *profile,
                         unsigned jobs);

/* Adds the runs of `snapshot` as store_append_runs() does, with their labels. */
void append_labelled_runs(struct store *store, struct snapshot *snapshot, int64_t *store_ids,
                          unsigned jobs);

/* Opens a store for writing and, in the same transaction, migrates it to STORE_VERSION. */
PK_MUST_USE pk_error *open_store_for_writing(struct store *store, const char *path,
                                             enum store_mode mode, const pk_open_options *options);

/* `options` may be nullptr. */
struct lock_policy get_lock_policy(const pk_open_options *options);
