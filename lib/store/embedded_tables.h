/* The tables of embedded source text and instructions. Only deletion has a cost that depends on the
 * size of the store. */
#pragma once

#include "builder.h"
#include "run_list.h"

/* Adds the items of `run_ids`, which are the last runs of `builder`, if it retains addresses. */
void store_load_embedded_items(struct store *store, const run_id_vec *run_ids,
                               struct profile_builder *builder);

/* Returns the id of `item`, whose `content` is replaced with `data`, which is uncompressed. Adds or
 * repairs the rows of both as needed. */
int64_t store_intern_embedded_item(struct store *store, struct embedded_item item,
                                   struct bytes data);

void store_link_embedded_item(struct store *store, int64_t run_id, int64_t item_id);

/* Unlinks the run from items whose rows were deleted. */
void store_unlink_deleted_items(struct store *store, int64_t run_id);

/* The source files that a run has embedded, each with the hash of its text. */
struct embedded_version {
    uint64_t key; /* of the build and the path */
    uint64_t file_hash;
};

typedef TABLE(struct embedded_version) embedded_version_table;

embedded_version_table store_find_embedded_versions(struct store *store, int64_t run_id,
                                                    struct arena *arena);

/* Whether `versions` has another text for the file of `item`. */
bool embedded_versions_conflict(const embedded_version_table *versions,
                                const struct embedded_item *item);

/* Deletes the items and contents that no run uses. */
void store_delete_unused_embedded_items(struct store *store);
