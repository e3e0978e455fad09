/* The original captures of stored runs, as possible sources of a sum or a conversion. */
#pragma once

#include "input.h"
#include "run_list.h"

/* Appends to `*runs` the selected runs of the store at `path` that have their whole capture, if
 * that is no newer than `mtime_max_ns`. A store that cannot be read has none. */
void list_complete_stored_runs(const char *path, const struct run_selector *selector,
                               struct lock_policy lock_policy, int64_t mtime_max_ns,
                               struct arena *arena, run_identity_vec *runs);

/* Whether `input` has the contents and the modification time of the capture of `run`. */
bool is_unchanged_capture(const struct input *input, const struct run_identity *run);
