#include "info_query.h"

#include "file.h"

void info_query_deinit(struct info_query *state)
{
    view_deinit(&state->view);
    source_search_deinit(&state->sources);
}

static bool has_source(void *context, const char *recorded_path)
{
    struct source_search *search = context;
    VEC_EACH (item, profile_get_recorded(search->profile)->embedded_items)
        if (item->kind == EMBEDDED_SOURCE && item->content.data.size &&
            strcmp(item->name, recorded_path) == 0)
            return true;
    return source_search_has_file(search, recorded_path);
}

pk_error *info_query_init(struct info_query *state, pk_profile *handle, const pk_query *query)
{
    pk_query filters = {.metric = query->metric,
                        .focus = query->focus,
                        .exclude = query->exclude,
                        .module = query->module,
                        .thread = query->thread,
                        .cpu = query->cpu,
                        .tag = query->tag,
                        .relative = query->relative};
    if (!filters.metric && handle->recorded.metrics.count)
        filters.metric = get_fallback_metric_name(&handle->recorded);
    struct snapshot *snapshot;
    TRY(profile_handle_prepare_query(handle, &filters, DIMENSION_ADDRESSES, SNAPSHOT_LINES,
                                     &snapshot));
    const struct profile *profile = snapshot_get_profile(snapshot);
    if (profile->metrics.count)
        TRY(view_init(&state->view, &snapshot->names, &filters));
    state->sources = create_source_search(&snapshot->symbolized, handle->source_directories);
    state->info = (struct info){profile, profile->metrics.count ? &state->view : nullptr,
                                query->top, has_source, &state->sources};
    return match_modules(profile, query->module, &state->view.arena, &state->info.modules);
}
