/* Providers of the files that `perf record` copies into its build-id cache. */
#include "symbol_provider.h"

#include "build_id.h"
#include <stdlib.h>

/* Returns "" if there is no cache. */
static const char *get_cache_directory(struct binary_index *index)
{
    if (!index->perf_cache_directory) {
        const char *path = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
        if (!path || !*path)
            path = home && *home ? path_join(&index->arena, home, ".debug") : "";
        index->perf_cache_directory =
            *path && path_is_directory(path) ? arena_strdup(&index->arena, path) : "";
    }
    return index->perf_cache_directory;
}

static void find_cached_binaries(const struct symbol_request *request, struct arena *arena,
                                 symbol_candidate_vec *candidates)
{
    const char *build_id = request->build_id;
    if (!build_id_is_valid(build_id) || !*get_cache_directory(request->index))
        return;
    const char *entry =
        path_real(arena, arena_printf(arena, "%s/.build-id/%.2s/%s",
                                      get_cache_directory(request->index), build_id, build_id + 2));
    /* Before Linux 4.8, the entry was the binary itself. */
    static const char *const suffixes[] = {"", "/elf", "/vdso", "/debug"};
    for (size_t i = 0; *entry && i < ARRAY_SIZE(suffixes); i++) {
        const char *path = JOIN(arena, entry, suffixes[i]);
        if (path_is_file(path))
            append_path_candidate(arena, candidates, request->index, path, CANDIDATE_BY_IDENTITY);
    }
}

const struct symbol_provider provider_perf_cache = {
    .name = "perf build-id cache",
    .request_kinds =
        REQUEST_NAMED_MODULE | REQUEST_ARCHIVED_MODULE | REQUEST_STORED_MODULE | REQUEST_DEBUG_FILE,
    .find_candidates = find_cached_binaries,
};

static void find_cached_kallsyms(const struct symbol_request *request, struct arena *arena,
                                 symbol_candidate_vec *candidates)
{
    /* The list may be from another boot, in which the kernel had another address. */
    if (!build_id_is_valid(request->kernel_build_id) ||
        request->module->addressing == ADDRESS_LINK_TIME || !*get_cache_directory(request->index))
        return;
    const char *path = JOIN(arena, get_cache_directory(request->index), "/[kernel.kallsyms]/",
                            request->kernel_build_id, "/kallsyms");
    if (path_is_file(path))
        append_path_candidate(arena, candidates, request->index, path, CANDIDATE_BY_KERNEL_BUILD);
}

const struct symbol_provider provider_cached_kallsyms = {
    .name = "perf's cached kallsyms",
    .request_kinds = REQUEST_NAMED_MODULE,
    .find_candidates = find_cached_kallsyms,
};
