/* Reading runs of a store into a builder. The cost depends on those runs, and not on the size of
 * the store, and nothing that only other runs use is read. */
#pragma once

#include "builder.h"
#include "run_list.h"

struct store_load_options {
    /* A run whose function costs answer the builder's plan is read from those, without its stacks.
     */
    bool allows_summaries;
    bool has_other_inputs; /* the profile also gets runs from elsewhere */
};

/* The store has STORE_VERSION, and `run_ids` ascend. The builder needs module_names_assign()
 * afterwards. */
void store_load_runs(struct store *store, const run_id_vec *run_ids,
                     struct store_load_options options, struct profile_builder *builder);
