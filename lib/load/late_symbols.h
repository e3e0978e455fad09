/* Resolving modules of stored runs with binaries that became available after their import. */
#pragma once

#include "profile_handle.h"
#include "run_selector.h"
#include "store.h"

/* Uses the user's binaries of `handle`. If `handle` has runs, its binaries are theirs, so they are
 * used only for stored modules that are provably the same build; otherwise, for any module of the
 * runs that `selector` selects. Sets `*has_rewritten` if it replaced any run, and
 * `*resolved_count` to the number of runs that gained a binary, symbols or lines. */
PK_MUST_USE pk_error *resolve_stored_runs(struct store *store, pk_profile *handle,
                                          const struct run_selector *selector, bool *has_rewritten,
                                          size_t *resolved_count);
