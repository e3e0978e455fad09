#include "overlay.h"

struct profile_overlay overlay_create(const struct profile *base)
{
    struct profile_overlay overlay = {.profile = *base};
    overlay.profile.arena = (struct arena){};
    overlay.profile.base = base;
    overlay.profile.location_index = (struct index){};
    return overlay;
}

void overlay_deinit(struct profile_overlay *overlay)
{
    profile_deinit(&overlay->profile);
    arena_deinit(&overlay->arena);
}

void overlay_finish(struct profile_overlay *overlay, struct profile *profile)
{
    *profile = overlay->profile;
    overlay->profile = (struct profile){};
}

void *overlay_copy_items(struct profile_overlay *overlay, const void *items, uint32_t count,
                         uint32_t *capacity, size_t item_size)
{
    *capacity = 0;
    void *copy =
        vec_grow(&overlay->profile.arena, nullptr, capacity, (size_t)count + count / 8, item_size);
    return count ? memcpy(copy, items, count * item_size) : copy;
}

string_id overlay_intern_string(struct profile_overlay *overlay, const char *text)
{
    struct profile *profile = &overlay->profile;
    if (!text)
        return 0;
    if (profile->strings.at == profile->base->strings.at) {
        string_id id = string_find(&profile->strings, bytes_of(text));
        if (id != NONE)
            return id;
        struct index *index = &profile->strings.index;
        size_t size = index->capacity * sizeof *index->slots;
        if (size)
            index->slots = memcpy(arena_resize(&profile->arena, nullptr, size), index->slots, size);
        (void)OVERLAY_EDIT(overlay, strings);
    }
    return string_intern(&profile->arena, &profile->strings, bytes_of(text));
}

static void prepare_function_table(struct profile_overlay *overlay)
{
    if (overlay->has_function_table)
        return;
    overlay->has_function_table = true;
    (void)OVERLAY_EDIT(overlay, functions);
    (void)OVERLAY_EDIT(overlay, frames);
    function_table_index(&overlay->functions, &overlay->arena, &overlay->profile);
}

uint32_t overlay_intern_function(struct profile_overlay *overlay, struct function function)
{
    prepare_function_table(overlay);
    function.build = overlay->function_build;
    return function_table_intern(&overlay->functions, &overlay->arena, &overlay->profile, function);
}

uint32_t overlay_intern_frame(struct profile_overlay *overlay, struct frame frame)
{
    prepare_function_table(overlay);
    return function_table_intern_frame(&overlay->functions, &overlay->arena, &overlay->profile,
                                       frame);
}

static struct location_symbols create_symbols(const struct profile *profile, uint32_t frame,
                                              uint64_t link_address, uint64_t line_start)
{
    uint32_t function = frame == NONE ? NONE : profile_get_outer_frame(profile, frame)->function;
    return (struct location_symbols){frame, function, link_address, line_start};
}

static void append_missing_symbols(struct profile_overlay *overlay)
{
    struct profile *profile = &overlay->profile;
    (void)OVERLAY_EDIT(overlay, symbols.locations);
    VEC_RESERVE(&profile->arena, profile->symbols.locations, profile->locations.count);
    for (uint32_t id = profile->symbols.locations.count; id < profile->locations.count; id++)
        VEC_PUSH(&profile->arena, profile->symbols.locations,
                 create_symbols(profile, profile->locations.at[id].presymbolized_frame, 0, 0));
}

void overlay_complete_symbols(struct profile_overlay *overlay)
{
    const struct profile *profile = &overlay->profile;
    for (uint32_t id = 0; id < profile->symbols.locations.count; id++)
        if (profile_get_symbols(profile, id)->frame == NONE)
            overlay_set_symbols(overlay, id, profile->locations.at[id].presymbolized_frame, 0, 0);
    if (profile->symbols.locations.count < profile->locations.count)
        append_missing_symbols(overlay);
}

void overlay_set_symbols(struct profile_overlay *overlay, uint32_t location, uint32_t frame,
                         uint64_t link_address, uint64_t line_start)
{
    OVERLAY_EDIT(overlay, symbols.locations)
    [location] = create_symbols(&overlay->profile, frame, link_address, line_start);
}

uint32_t overlay_intern_location(struct profile_overlay *overlay, struct location location)
{
    struct profile *profile = &overlay->profile;
    uint32_t id = profile_find_location(profile, &location);
    if (id != NONE)
        return id;
    id = profile->locations.count;
    OVERLAY_PUSH(overlay, locations, location);
    index_add(&profile->arena, &profile->location_index, hash_key(&location, sizeof location), id);
    append_missing_symbols(overlay);
    return id;
}

static void index_roots(struct profile_overlay *overlay)
{
    const struct profile *profile = &overlay->profile;
    VEC_EXTEND(&overlay->arena, overlay->roots, profile->locations.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++)
        if (profile->stacks.at[id].parent == NONE)
            overlay->roots.at[profile->stacks.at[id].location] = id + 1;
}

uint32_t overlay_intern_stack_node(struct profile_overlay *overlay, uint32_t parent,
                                   uint32_t location)
{
    const uint32_t new_id = overlay->profile.stacks.count;
    uint32_t id;
    if (parent == NONE) {
        if (!overlay->roots.count)
            index_roots(overlay);
        VEC_EXTEND(&overlay->arena, overlay->roots, (size_t)location + 1);
        id = MIN(overlay->roots.at[location] - 1, new_id);
        overlay->roots.at[location] = id + 1;
    } else {
        uint32_t *slot = map_slot(&overlay->arena, &overlay->new_nodes, pair_key(parent, location));
        id = *slot = MIN(*slot, new_id);
    }
    if (id == new_id)
        OVERLAY_PUSH(overlay, stacks, {parent, location});
    return id;
}

void overlay_set_call_site(struct profile_overlay *overlay, uint32_t arc, uint32_t location)
{
    const struct profile *profile = &overlay->profile;
    for (uint32_t id = profile->symbols.call_sites.count; id <= arc; id++)
        OVERLAY_PUSH(overlay, symbols.call_sites, profile->arcs.at[id].caller);
    OVERLAY_EDIT(overlay, symbols.call_sites)[arc] = location;
}

void overlay_add_diagnostic(struct profile_overlay *overlay, uint32_t module,
                            enum severity severity, const char *format, ...)
{
    string_id text = overlay_intern_string(overlay, FORMAT_ARGUMENTS(&overlay->arena, format));
    OVERLAY_PUSH(overlay, diagnostics, {text, severity, NONE, module});
}
