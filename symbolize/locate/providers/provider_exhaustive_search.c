/* Provider of every file on the search path, for a module with no usable name or build id. */
#include "symbol_provider.h"

static enum search_scope select_scope(const struct symbol_request *request)
{
    if (request->kind == REQUEST_ARCHIVED_MODULE)
        return *request->build_id ? SEARCH_SCOPE_NONE : SEARCH_SCOPE_LIBRARIES;
    /* An explicit file is final if it was accepted with --trust-symbols, or if it was rejected
     * and the user gave no directory to search. */
    if (request->best_binary || (request->has_rejections && !request->index->directories.count))
        return SEARCH_SCOPE_NONE;
    return SEARCH_SCOPE_ALL;
}

static void find_all_files(const struct symbol_request *request, struct arena *arena,
                           symbol_candidate_vec *candidates)
{
    enum search_scope scope = select_scope(request);
    if (scope == SEARCH_SCOPE_NONE)
        return;
    /* The validation of an address range already depends only on the file's contents. */
    enum candidate_source source =
        request->module->addressing == ADDRESS_RANGE ? CANDIDATE_BY_IDENTITY : CANDIDATE_BY_CONTENT;
    binary_index_list_directories(request->index);
    for (uint32_t id = 0; id < request->index->files.count; id++) {
        const struct indexed_file *file = &request->index->files.at[id];
        if (!file->archive && indexed_file_is_in_scope(file, scope))
            VEC_PUSH(arena, *candidates, {.file_id = id, .source = source});
    }
}

const struct symbol_provider provider_exhaustive_search = {
    .name = "exhaustive search",
    .request_kinds = REQUEST_UNNAMED_MODULE | REQUEST_ARCHIVED_MODULE,
    .find_candidates = find_all_files,
};
