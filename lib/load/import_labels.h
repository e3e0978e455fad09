/* The labels of imported runs: those that they bring from another store, and those of --label. */
#pragma once

#include "profile.h"
#include "run_selector.h"
#include "run_warning.h"
#include "store.h"

struct import_labels {
    struct arena *arena;
    const char *store_path;
    VEC(struct label_condition) options;
    struct run_warning conflicts;
    bool has_merged; /* a run that the store had gained a label from another store */
};

/* `texts` are the values of --label, and may be nullptr. */
PK_MUST_USE pk_error *import_labels_init(struct import_labels *labels, struct arena *arena,
                                         const char *store_path, const char *const *texts);

/* Labels stored run `store_id`, which is `run` of `profile`. If `is_known_run`, the store had it
 * before the import, and its labels take precedence over the profile's. */
void import_labels_apply(struct import_labels *labels, struct store *store,
                         const struct profile *profile, uint32_t run, int64_t store_id,
                         bool is_known_run);
