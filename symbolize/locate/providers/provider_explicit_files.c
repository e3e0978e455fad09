/* Provider of the binaries that the user named, whatever their file names. */
#include "symbol_provider.h"

static void find_explicit_files(const struct symbol_request *request, struct arena *arena,
                                symbol_candidate_vec *candidates)
{
    enum candidate_source source = CANDIDATE_BY_IDENTITY;
    if (request->kind == REQUEST_NAMED_MODULE)
        source = request->module->kind == MODULE_USER ? CANDIDATE_BY_CONTENT : CANDIDATE_BY_SONAME;
    else if (!request->module)
        source = CANDIDATE_BY_CONTENT;
    for (uint32_t id = 0; id < request->index->files.count; id++)
        if (request->index->files.at[id].is_explicit)
            VEC_PUSH(arena, *candidates, {.file_id = id, .source = source});
}

const struct symbol_provider provider_explicit_files = {
    .name = "explicit files",
    .request_kinds = REQUEST_NAMED_MODULE | REQUEST_UNNAMED_MODULE | REQUEST_STORED_MODULE |
                     REQUEST_DEBUG_FILE | REQUEST_PACKAGE,
    .find_candidates = find_explicit_files,
};
