#include "late_symbols.h"

#include "append.h"
#include "editing.h"
#include "listener.h"
#include "stored_runs.h"

struct late_resolution {
    struct store *store;
    pk_profile *handle;
    struct arena arena;
    string_table warnings; /* each is given once */
    bool has_rewritten;
    number_map resolved_ids; /* a run may be in several groups */
    size_t resolved_count;
};

static void warn_once(struct late_resolution *resolution, const char *message)
{
    uint32_t count = resolution->warnings.count;
    string_intern(&resolution->arena, &resolution->warnings, bytes_of(message));
    if (resolution->warnings.count > count)
        listener_warn(&resolution->handle->listener, "%s", message);
}

/* A capture that does not name its program may match another build, so the user is told the result.
 */
static void warn_of_unnamed_programs(struct late_resolution *resolution,
                                     const struct profile *stored, const struct profile *bound)
{
    for (uint32_t id = 0; id < stored->modules.count; id++) {
        const struct module *module = &bound->modules.at[id];
        if (stored->modules.at[id].binary_id || module->path || !(module->file || module->rejected))
            continue;
        warn_once(
            resolution,
            arena_printf(&resolution->arena,
                         module->file
                             ? "earlier runs that had no symbols match %s, and now have its names"
                             : "earlier runs still have no symbols: %s",
                         profile_get_text(bound, module->file ? module->file : module->rejected)));
    }
}

static pk_error *resolve_group(struct late_resolution *resolution, const run_id_vec *run_ids)
{
    struct symbolizer *symbolizer = &resolution->handle->symbolizer;
    PROFILE(stored);
    CLEANUP(symbolized_profile_deinit) struct symbolized_profile bound = {};
    TRY(load_stored_profile(resolution->store, run_ids, &stored));
    symbolizer_forget_matches(symbolizer);
    TRY(symbolizer_bind(symbolizer, &stored, false, &bound));
    warn_of_unnamed_programs(resolution, &stored, &bound.profile);
    if (!has_open_binaries(&bound))
        return nullptr;
    for (uint32_t run = 0; run < stored.runs.count; run++)
        if (compute_symbol_score(&bound.profile, run) > compute_symbol_score(&stored, run))
            resolution->resolved_count +=
                !++*map_slot(&resolution->arena, &resolution->resolved_ids,
                             (uint64_t)stored.runs.at[run].store_id);
    rewrite_stored_runs(resolution->store, &bound, resolution->handle->jobs);
    resolution->has_rewritten = true;
    return store_take_error(resolution->store);
}

static run_groups find_runs_of_same_builds(struct late_resolution *resolution)
{
    const struct symbolized_profile *bound = &resolution->handle->bound;
    run_groups groups = {};
    number_map builds = {};
    for (uint32_t id = 0; id < bound->profile.modules.count; id++) {
        const struct module *module = &bound->profile.modules.at[id];
        if (get_binding(bound, id) && !++*map_slot(&resolution->arena, &builds,
                                                   pair_key(module->build_id, module->binary_id)))
            store_find_runs_of_build(resolution->store,
                                     profile_get_text(&bound->profile, module->build_id),
                                     profile_get_text(&bound->profile, module->binary_id),
                                     module->flags, &resolution->arena, &groups);
    }
    return groups;
}

static run_groups find_selected_unresolved_runs(struct late_resolution *resolution,
                                                const struct run_selector *selector)
{
    struct arena *arena = &resolution->arena;
    number_map selected = {};
    const run_id_vec selected_ids = store_select_runs(resolution->store, selector, arena);
    VEC_EACH (id, selected_ids)
        *map_slot(arena, &selected, (uint64_t)*id) = 0;
    run_groups groups = store_find_unresolved_runs(resolution->store, arena);
    VEC_EACH (group, groups) {
        uint32_t count = 0;
        VEC_EACH (id, *group)
            if (map_get(&selected, (uint64_t)*id) != NONE)
                group->at[count++] = *id;
        group->count = count;
    }
    return groups;
}

pk_error *resolve_stored_runs(struct store *store, pk_profile *handle,
                              const struct run_selector *selector, bool *has_rewritten,
                              size_t *resolved_count)
{
    struct late_resolution resolution = {store, handle};
    ARENA_GUARD(&resolution.arena);
    const run_groups groups = handle->recorded.runs.count
                                  ? find_runs_of_same_builds(&resolution)
                                  : find_selected_unresolved_runs(&resolution, selector);
    VEC_EACH (group, groups)
        if (group->count)
            TRY(resolve_group(&resolution, group));
    *has_rewritten |= resolution.has_rewritten;
    *resolved_count = resolution.resolved_count;
    return store_take_error(store);
}
