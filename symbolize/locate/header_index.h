/* Lookups in a binary_index that require the files' headers. Each file is read at most once. */
#pragma once

#include "binary_index.h"

/* Reads the headers of the files in `scope`, then appends to `file_ids` every file read so far
 * that matches `build_id`. */
void binary_index_find_by_build_id(struct binary_index *index, const char *build_id,
                                   enum search_scope scope, struct arena *arena,
                                   index_vec *file_ids);

/* The same for DT_SONAME, with SEARCH_SCOPE_LIBRARIES. */
void binary_index_find_by_soname(struct binary_index *index, const char *soname,
                                 struct arena *arena, index_vec *file_ids);
