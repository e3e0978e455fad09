/* Providers of the file at a path that a store or a capture recorded. */
#include "symbol_provider.h"

static void find_at_stored_path(const struct symbol_request *request, struct arena *arena,
                                symbol_candidate_vec *candidates)
{
    append_path_candidate(arena, candidates, request->index, request->path, CANDIDATE_BY_IDENTITY);
}

const struct symbol_provider provider_stored_path = {
    .name = "stored path",
    .request_kinds = REQUEST_STORED_MODULE,
    .find_candidates = find_at_stored_path,
};

static void find_at_recorded_path(const struct symbol_request *request, struct arena *arena,
                                  symbol_candidate_vec *candidates)
{
    if (request->path[0] == '/')
        append_path_candidate(arena, candidates, request->index, request->path,
                              CANDIDATE_BY_RECORDED_PATH);
}

const struct symbol_provider provider_recorded_path = {
    .name = "recorded path",
    .request_kinds = REQUEST_NAMED_MODULE,
    .find_candidates = find_at_recorded_path,
};
