/* Removing and labelling the runs of a store. Each is one transaction. */
#pragma once

#include "errors.h"
#include <profkit/profile.h>

/* The `where` and `runs` of `options` select the runs. Sets `*run_count` to their number. */
PK_MUST_USE pk_error *remove_stored_runs(const char *path, const pk_open_options *options,
                                         size_t *run_count);

/* `labels` are KEY=VALUE, or KEY= to remove one. */
PK_MUST_USE pk_error *label_stored_runs(const char *path, const char *const *labels,
                                        const pk_open_options *options, size_t *run_count);
