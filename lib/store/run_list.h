/* Listing the runs of a store of any format version, without reading their values. */
#pragma once

#include "run_selector.h"
#include "store.h"

typedef VEC(int64_t) run_id_vec;

/* The ids of the runs that `selector` selects, in ascending order. */
run_id_vec store_select_runs(struct store *store, const struct run_selector *selector,
                             struct arena *arena);

/* What identifies the capture of a run, and how much of it the run has. */
struct run_identity {
    int64_t id; /* in its store; -1 for a run that is in none */
    const char *real_path;
    uint64_t content_hash, device, inode;
    int64_t mtime_ns;
    int64_t from_ns, to_ns;
    int64_t symbol_score; /* see compute_symbol_score(); may be SYMBOL_SCORE_UNKNOWN */
    bool
        has_stack_copies; /* RUN_HAS_STACK_COPIES; set only for a run that is listed from a store */
};

static constexpr int64_t SYMBOL_SCORE_UNKNOWN = -1;

typedef VEC(struct run_identity) run_identity_vec;

/* Appends the identity of run `id`. */
void store_get_run_identity(struct store *store, int64_t id, struct arena *arena,
                            run_identity_vec *identities);

/* Appends the identities of the runs whose capture has this modification time. The store has
 * STORE_VERSION. */
void store_find_runs_by_mtime(struct store *store, int64_t mtime_ns, struct arena *arena,
                              run_identity_vec *identities);
