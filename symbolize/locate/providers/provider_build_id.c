/* Providers of the files with the requested build id, on the search path or in the system's
 * debug directory. */
#include "symbol_provider.h"

#include "build_id.h"
#include "file_names.h"
#include "header_index.h"

static void find_in_scope(const struct symbol_request *request, enum search_scope scope,
                          struct arena *arena, symbol_candidate_vec *candidates)
{
    const char *build_id = request->build_id;
    if (!*build_id)
        return;
    index_vec file_ids = {};
    binary_index_find_by_build_id(request->index, build_id, scope, arena, &file_ids);
    append_candidates(arena, candidates, file_ids, CANDIDATE_BY_IDENTITY);

    if (!build_id_is_valid(build_id))
        return;
    const char *path = arena_printf(arena, SYSTEM_DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug",
                                    build_id, build_id + 2);
    if (path_is_file(path))
        append_path_candidate(arena, candidates, request->index, path, CANDIDATE_BY_IDENTITY);
}

/* An executable may have any name, so a search for one must read every file's headers. */
static bool requires_all_files(const struct symbol_request *request)
{
    bool has_library_name = path_names_shared_library(request->path);
    switch (request->kind) {
    case REQUEST_STORED_MODULE:
        return true;
    case REQUEST_NAMED_MODULE:
        return request->module->kind == MODULE_USER && !has_library_name && request->path[0] != '[';
    case REQUEST_DEBUG_FILE:
        return !*request->stripped_binary->soname && !has_library_name &&
               !request->best_binary->has_symbol_table;
    default:
        return false;
    }
}

/* Reads no further headers. */
static void find_by_indexed_build_id(const struct symbol_request *request, struct arena *arena,
                                     symbol_candidate_vec *candidates)
{
    find_in_scope(request, SEARCH_SCOPE_NONE, arena, candidates);
}

const struct symbol_provider provider_indexed_build_id = {
    .name = "indexed build id",
    .request_kinds = REQUEST_DEBUG_FILE,
    .find_candidates = find_by_indexed_build_id,
};

static void find_by_build_id(const struct symbol_request *request, struct arena *arena,
                             symbol_candidate_vec *candidates)
{
    find_in_scope(request, requires_all_files(request) ? SEARCH_SCOPE_ALL : SEARCH_SCOPE_LIBRARIES,
                  arena, candidates);
}

const struct symbol_provider provider_build_id = {
    .name = "build id",
    .request_kinds = REQUEST_NAMED_MODULE | REQUEST_ARCHIVED_MODULE | REQUEST_STORED_MODULE |
                     REQUEST_DEBUG_FILE | REQUEST_COMMON_FILE,
    .find_candidates = find_by_build_id,
};
