/* Changing the runs of a store that has STORE_VERSION and is open for writing. */
#pragma once

#include "run_list.h"

/* Replaces the run's label `key`, or adds it. A `value` of nullptr removes it. */
void store_set_label(struct store *store, int64_t run_id, const char *key, const char *value);

/* Records where the capture of a run is now. */
void store_set_capture_location(struct store *store, int64_t run_id,
                                const struct run_identity *identity);

/* Deletes a run, except for its labels and embedded items, so that it can be written again under
 * the same id. */
void store_delete_run(struct store *store, int64_t run_id);

/* Deletes every row that no run uses, except within dictionaries that other runs still use. Its
 * cost depends on the size of the store. */
void store_delete_unused_rows(struct store *store);

/* Each element has runs of one dictionary, in ascending order. */
typedef VEC(run_id_vec) run_groups;

/* The runs of each dictionary that was also written for runs that no longer use it. */
run_groups store_find_stale_dictionaries(struct store *store, struct arena *arena);

/* The runs that have samples in a module with no binary, no symbol table or no lines. */
run_groups store_find_unresolved_runs(struct store *store, struct arena *arena);

/* Appends to `*groups` those of them in which that module is the same build as a resolved module:
 * one with this `build_id`, which may be "", or `binary_id`, and with more of the `flags`. */
void store_find_runs_of_build(struct store *store, const char *build_id, const char *binary_id,
                              uint32_t flags, struct arena *arena, run_groups *groups);
