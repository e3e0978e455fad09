/* Providers of the files that complete a binary's DWARF: a dwz common file or a .dwp package. */
#include "symbol_provider.h"

static void append_if_present(const struct symbol_request *request, const char *path,
                              struct arena *arena, symbol_candidate_vec *candidates)
{
    if (path_is_file(path))
        append_path_candidate(arena, candidates, request->index, path, CANDIDATE_BY_IDENTITY);
}

/* `request->path` is the one in .gnu_debugaltlink of `request->stripped_binary`. */
static void find_by_alternate_link(const struct symbol_request *request, struct arena *arena,
                                   symbol_candidate_vec *candidates)
{
    const char *directory = path_directory(arena, path_real(arena, request->stripped_binary->path));
    if (request->path[0] != '/') {
        append_if_present(request, path_join(arena, directory, request->path), arena, candidates);
        return;
    }
    /* An unpacked package or a sysroot has the absolute path under one of the file's ancestors. */
    char *root = arena_strdup(arena, directory);
    for (char *end = root + strlen(root); end && !candidates->count; end = strrchr(root, '/')) {
        *end = 0;
        append_if_present(request, JOIN(arena, root, request->path), arena, candidates);
    }
}

const struct symbol_provider provider_alternate_link = {
    .name = "alternate debug link",
    .request_kinds = REQUEST_COMMON_FILE,
    .find_candidates = find_by_alternate_link,
};

/* `request->path` is that of the binary, with .dwp appended. */
static void find_adjacent_package(const struct symbol_request *request, struct arena *arena,
                                  symbol_candidate_vec *candidates)
{
    append_if_present(request, request->path, arena, candidates);
    const struct binary *debug_file = request->stripped_binary->debug_file;
    if (debug_file)
        append_if_present(request, JOIN(arena, debug_file->path, ".dwp"), arena, candidates);
}

const struct symbol_provider provider_adjacent_package = {
    .name = "adjacent package",
    .request_kinds = REQUEST_PACKAGE,
    .find_candidates = find_adjacent_package,
};
