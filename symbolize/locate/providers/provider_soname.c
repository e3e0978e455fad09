/* Provider of other names of a versioned library: libfoo.so.1.2.3 may have the soname libfoo.so.1
 * and be libfoo.so in its build directory. */
#include "symbol_provider.h"

#include "file_names.h"
#include "header_index.h"

enum { NAME_VARIANT_COUNT_MAX = 6 };

static void find_by_soname(const struct symbol_request *request, struct arena *arena,
                           symbol_candidate_vec *candidates)
{
    if (*request->build_id)
        return;
    index_vec file_ids = {};
    char *name = arena_strdup(arena, path_base(request->path));
    for (unsigned i = 0; i < NAME_VARIANT_COUNT_MAX && path_names_shared_library(name); i++) {
        binary_index_find_by_soname(request->index, name, arena, &file_ids);
        binary_index_find_by_name(request->index, name, arena, &file_ids);
        *strrchr(name, '.') = 0;
    }
    append_candidates(arena, candidates, file_ids, CANDIDATE_BY_SONAME);
}

const struct symbol_provider provider_soname = {
    .name = "soname",
    .request_kinds = REQUEST_NAMED_MODULE,
    .find_candidates = find_by_soname,
};
