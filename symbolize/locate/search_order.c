#include "search_order.h"

/* Defined in providers/. */
extern const struct symbol_provider provider_stored_path, provider_debug_link,
    provider_archive_offset, provider_file_name, provider_archive_entry_name, provider_soname,
    provider_recorded_path, provider_indexed_build_id, provider_build_id, provider_explicit_files,
    provider_exhaustive_search, provider_running_kernel;

extern const struct symbol_provider provider_alternate_link, provider_adjacent_package,
    provider_perf_cache, provider_running_vdso, provider_saved_kallsyms, provider_cached_kallsyms,
    provider_debuginfod;

/* docs/symbols.md documents this order. */
static const struct symbol_provider *const providers[] = {
    &provider_stored_path,
    &provider_debug_link,
    &provider_alternate_link,
    &provider_adjacent_package,
    &provider_archive_offset,
    &provider_file_name,
    &provider_archive_entry_name,
    /* Without a build id, a library on the search path is more reliable than the host's file. */
    &provider_soname,
    /* With a build id, a match at the recorded path avoids reading the headers of every file. */
    &provider_recorded_path,
    &provider_indexed_build_id,
    /* The cache has the code too, which a debug file that is found by build id lacks. */
    &provider_perf_cache,
    &provider_running_vdso,
    &provider_build_id,
    &provider_explicit_files,
    &provider_exhaustive_search,
    &provider_saved_kallsyms,
    &provider_running_kernel,
    &provider_cached_kallsyms,
    /* Last, so that the network is used only for what no local file provides. */
    &provider_debuginfod,
};

void run_symbol_providers(const struct symbol_request *request, candidate_evaluator *evaluate,
                          void *context)
{
    SCRATCH(scratch);
    symbol_candidate_vec candidates = {};
    for (size_t i = 0; i < ARRAY_SIZE(providers); i++) {
        if (!(providers[i]->request_kinds & request->kind))
            continue;
        candidates.count = 0;
        providers[i]->find_candidates(request, &scratch, &candidates);
        if (evaluate(context, providers[i], candidates))
            return;
    }
}
