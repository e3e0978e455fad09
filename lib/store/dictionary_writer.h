/* Writing a dictionary: the records of a symbolized profile that a group of its runs uses. */
#pragma once

#include "id_subset.h"
#include "shared_records.h"

/* Reusable for the groups of one profile. */
struct dictionary_writer {
    struct store *store;
    const struct profile *profile;
    struct arena *arena;
    const uint32_t *first_splits;
    index_vec module_diagnostics;
    number_map frame_files; /* the set of the frames' (function, file); filled on first use */

    /* Of the current dictionary. An index in a subset is the id relative to the first. */
    int64_t id, first_frame, first_location, first_stack, first_context;
    uint32_t run_count;
    struct id_subset modules, functions, frames, locations, stacks, contexts, arcs;
    uint32_t *module_locations;   /* by module: one of its locations, or NONE */
    uint32_t *function_modules;   /* by function: a module that contains it, or NONE */
    string_id *replacement_files; /* by function: the file to store instead of its own, or NONE */

    /* The store's ids, by the profile's; 0 until they are interned. */
    int64_t *module_ids, *function_ids, *file_ids;
    /* By function: the first of the dictionary that has its store id, or whose row it shares. */
    uint32_t *row_functions;
    const uint32_t *unified_functions;
    struct inserter function_rows, frame_rows, location_rows, stack_rows, split_rows, context_rows;
};

/* The writer and its memory are in `arena`. */
struct dictionary_writer *dictionary_writer_create(struct arena *arena, struct store *store,
                                                   const struct profile *profile);

/* Fills the subsets with the records that `runs` use, without accessing the store. */
void dictionary_writer_select(struct dictionary_writer *writer, const index_vec *runs);

/* Starts the dictionary of `runs`: assigns all ids, and interns the shared records. */
void dictionary_writer_begin(struct dictionary_writer *writer, const index_vec *runs);

/* Inserts its rows. Other threads may read the ids meanwhile. */
void dictionary_writer_insert(struct dictionary_writer *writer);
