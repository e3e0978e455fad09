/* The identity of a run: which capture it was read from. It survives a rename or a move of the
 * capture, while two captures with equal bytes are two runs. */
#pragma once

#include "input.h"
#include "run_list.h"

/* `file` has `input` open, unless that is a directory. `real_path` is allocated in `arena`. */
struct run_identity compute_capture_identity(const struct input *input, struct file *file,
                                             struct arena *arena);

/* Sets the current run's modification time and, with DIMENSION_RUN_IDENTITY, its identity. */
void set_run_identity(struct profile_builder *builder, const struct input *input,
                      struct file *file);

struct run_identity get_run_identity(const struct profile *profile, const struct run *run);

/* Sets `matches[i]` to the index in `known` of the run that `candidates[i]` is, or to NONE. Several
 * candidates match one run only if they are the same file. */
void match_run_identities(const run_identity_vec *known, const run_identity_vec *candidates,
                          uint32_t *matches);

/* A hash that is equal for two runs of the same capture at the same path. */
uint64_t hash_run_identity(const struct run_identity *identity);
