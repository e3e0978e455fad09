/* Lookup of source files, also in a tree that has moved since compilation. */
#pragma once

#include "binding.h"
#include "debuginfod.h"
#include "listing.h"

/* The checksum that DWARF records for a source file. */
struct source_checksum {
    string_id file, build; /* the key; `build` is as in struct function */
    uint8_t md5[16];
};

typedef TABLE(struct source_checksum) source_checksum_table;

/* Set the first five fields, which must outlive the search, and zero-initialize the others. */
struct source_search {
    const struct profile *profile;
    const binding_vec *bindings;
    const source_checksum_table *checksums;
    string_vec directories;                /* searched recursively, before the recorded path */
    struct debuginfod_session *debuginfod; /* for the files that are not local; may be nullptr */
    string_id build; /* if it is not 0, only modules with this binary_id or build_id count */

    struct arena arena;
    bool is_indexed;
    string_vec paths; /* of all files in `directories` */
    struct index by_name;
};

void source_search_deinit(struct source_search *search);

/* Returns the file in `directories` that shares the most trailing path components with
 * `recorded_path`. Returns `recorded_path` if there is none, or if different files tie. */
const char *source_search_find(struct source_search *search, const char *recorded_path);

/* Returns whether a source file exists or can be downloaded. */
bool source_search_has_file(struct source_search *search, const char *recorded_path);

/* Adds a source file of `function_id` to `listing`, keyed by `recorded_path`. A file that cannot
 * be read is added as SOURCE_MISSING. */
void listing_add_source(struct code_listing *listing, struct source_search *search,
                        string_id recorded_path, uint32_t function_id);
