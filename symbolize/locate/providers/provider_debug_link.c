/* Provider of the files that a .gnu_debuglink section names. */
#include "symbol_provider.h"

#include "debug_link.h"

static void find_by_debug_link(const struct symbol_request *request, struct arena *arena,
                               symbol_candidate_vec *candidates)
{
    const char *name = debug_link_read(request->stripped_binary).name;
    if (!*name)
        return;
    const char *directory = path_directory(arena, path_real(arena, request->path));
    const char *paths[] = {
        JOIN(arena, directory, "/", name),
        JOIN(arena, directory, "/.debug/", name),
        JOIN(arena, SYSTEM_DEBUG_DIRECTORY, directory, "/", name),
    };
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
        if (path_is_file(paths[i]))
            append_path_candidate(arena, candidates, request->index, paths[i],
                                  CANDIDATE_BY_IDENTITY);
    index_vec file_ids = {};
    binary_index_find_by_name(request->index, name, arena, &file_ids);
    append_candidates(arena, candidates, file_ids, CANDIDATE_BY_IDENTITY);
}

const struct symbol_provider provider_debug_link = {
    .name = "debug link",
    .request_kinds = REQUEST_DEBUG_FILE,
    .find_candidates = find_by_debug_link,
};
