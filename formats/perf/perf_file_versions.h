/* Distinguishing the files that one path named during a recording, as in containers or after a
 * rebuild. The header lists build ids by path, so it does not say which of them has the id. */
#pragma once

#include "address_space.h"

struct file_version {
    uint64_t inode;
    uint32_t generation; /* of the inode, which a file system reuses; 0 if unknown */
    string_id header_build_id;
    uint32_t first_version; /* of its path */
    bool is_deleted;        /* a later file has its inode */
    index_vec modules;
};

/* Zero-initialize it, and set `first_own_module`. */
struct file_versions {
    uint32_t first_own_module; /* the modules below it are shared with earlier runs */
    VEC(struct file_version) list;
    number_map first_by_path, latest_by_inode;
};

/* mapping_of_file() for a `file` that has an inode and no build id of its own. */
struct mapping file_versions_map(struct file_versions *versions, struct locator *locator,
                                 struct file_mapping file, uint32_t generation,
                                 string_id header_build_id);

/* After the last sample: removes the build id from the modules of each path that has samples in
 * several files, and marks them with MODULE_SHARES_PATH. */
void file_versions_finish(struct file_versions *versions, struct profile_builder *builder);
