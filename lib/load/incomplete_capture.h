/* A truncated capture file in a store, and recognizing the complete file later. */
#pragma once

#include "input.h"
#include "run_list.h"

struct incomplete_run {
    int64_t id;
    const char *real_path, *fingerprint;
};

typedef VEC(struct incomplete_run) incomplete_run_vec;

/* Adds a fingerprint of `file` to the current run's metadata. Returns false if the input cannot be
 * recognized later: a stream, a directory, or a file that has little more than a header. */
bool record_incomplete_capture(struct profile_builder *builder, const struct input *input,
                               const struct file *file);

/* Returns the id of the run among `incomplete_runs` whose file is a proper prefix of the file at
 * `real_path` and has the same base name, or -1. */
int64_t find_incomplete_run(const incomplete_run_vec *incomplete_runs, const char *real_path);

/* The runs of `store` that have a fingerprint. */
incomplete_run_vec list_incomplete_runs(struct store *store, struct arena *arena);
