/* Provider of the files that a debuginfod server has for a build id. Requires --debuginfod. */
#include "symbol_provider.h"

#include "build_id.h"

static void find_on_servers(const struct symbol_request *request, struct arena *arena,
                            symbol_candidate_vec *candidates)
{
    struct binary_index *index = request->index;
    if (!index->debuginfod || !build_id_is_valid(request->build_id))
        return;
    /* A server has the kernel image only as a debug file. */
    bool needs_code = request->module && request->module->kind == MODULE_USER;
    struct debuginfod_query query = {needs_code ? ARTIFACT_EXECUTABLE : ARTIFACT_DEBUG_FILE,
                                     request->build_id, request->path};
    struct debuginfod_result result = debuginfod_session_fetch(index->debuginfod, query, arena);
    if (!result.path && needs_code) {
        query.artifact = ARTIFACT_DEBUG_FILE;
        result = debuginfod_session_fetch(index->debuginfod, query, arena);
    }
    uint32_t file_id =
        result.path ? binary_index_intern_path(index, result.path)
                    : binary_index_add_failure(index, JOIN(arena, "debuginfod: ", result.failure));
    VEC_PUSH(arena, *candidates, {.file_id = file_id, .source = CANDIDATE_BY_IDENTITY});
}

const struct symbol_provider provider_debuginfod = {
    .name = "debuginfod",
    .request_kinds = REQUEST_NAMED_MODULE | REQUEST_ARCHIVED_MODULE | REQUEST_STORED_MODULE |
                     REQUEST_DEBUG_FILE | REQUEST_COMMON_FILE,
    .find_candidates = find_on_servers,
};
