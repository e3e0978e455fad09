#include "builder.h"

#include "path.h"

void builder_deinit(struct profile_builder *builder)
{
    struct load_plan plan = builder->profile.plan;
    profile_deinit(&builder->profile);
    arena_deinit(&builder->stacks.arena);
    arena_deinit(&builder->arena);
    *builder = (struct profile_builder){.profile.plan = plan};
}

void builder_finish(struct profile_builder *builder, struct profile *profile)
{
    struct profile *result = &builder->profile;
    struct arena *arena = &result->arena;
    for (uint32_t id = 0; id < result->metrics.count; id++) {
        struct metric *metric = VEC_MUTABLE(result->metrics) + id;
        struct metric_builder *columns = &builder->metrics.at[id];
        metric->samples = column_builder_finish(&columns->samples, arena, result->run_classes);
        metric->arcs = column_builder_finish(&columns->arcs, arena, result->run_classes);
        metric->callee_costs =
            column_builder_finish(&columns->callee_costs, arena, result->run_classes);
    }
    result->calls = column_builder_finish(&builder->calls, arena, result->run_classes);
    *profile = *result;
    *result = (struct profile){.plan = profile->plan};
    builder_deinit(builder);
}

string_id builder_intern_bytes(struct profile_builder *builder, struct bytes text)
{
    return string_intern(&builder->profile.arena, &builder->profile.strings, text);
}

string_id builder_intern_string(struct profile_builder *builder, const char *text)
{
    return text ? builder_intern_bytes(builder, bytes_of(text)) : 0;
}

string_id builder_intern_printf(struct profile_builder *builder, const char *format, ...)
{
    SCRATCH(scratch);
    return builder_intern_string(builder, FORMAT_ARGUMENTS(&scratch, format));
}

string_id builder_intern_hex(struct profile_builder *builder, struct bytes data)
{
    SCRATCH(scratch);
    return builder_intern_string(builder, arena_hex(&scratch, data.start, data.size));
}

uint32_t builder_intern_metric(struct profile_builder *builder, const char *name, const char *unit,
                               const char *counted_by)
{
    struct profile *profile = &builder->profile;
    struct metric metric = {.name = builder_intern_string(builder, name),
                            .unit = builder_intern_string(builder, unit),
                            .counted_by = builder_intern_string(builder, counted_by)};
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        if (profile->metrics.at[id].name != metric.name)
            continue;
        if (profile->metrics.at[id].unit == metric.unit) {
            /* A metric is sampled if it is in any run, whichever comes first. */
            if (!profile->metrics.at[id].counted_by)
                VEC_MUTABLE(profile->metrics)[id].counted_by = metric.counted_by;
            return id;
        }
        metric.name =
            builder_intern_printf(builder, "%s/%s", builder_get_text(builder, metric.name), unit);
    }
    VEC_PUSH(&profile->arena, profile->metrics, metric);
    VEC_EXTEND(&builder->arena, builder->metrics, profile->metrics.count);
    return profile->metrics.count - 1;
}

static struct module_key get_module_key(const struct module *module)
{
    return (struct module_key){module->low,         module->high,      module->mtime,
                               module->inode,       module->path,      module->build_id,
                               module->base_symbol, module->binary_id, module->addressing,
                               module->kind,        module->word_size, module->big_endian};
}

void builder_replace_module(struct profile_builder *builder, uint32_t id, struct module module)
{
    /* The index entry of the old key remains, and no longer matches. */
    struct module_key key = get_module_key(&module);
    if (TABLE_FIND(builder->module_keys, &key, sizeof key) == NONE)
        index_add(&builder->arena, &builder->module_keys.index, hash_key(&key, sizeof key), id);
    builder->module_keys.at[id] = key;
    VEC_MUTABLE(builder->profile.modules)[id] = module;
}

uint32_t builder_intern_shared_module(struct profile_builder *builder, struct module module)
{
    struct module_key key = get_module_key(&module);
    uint32_t id = TABLE_INTERN(&builder->arena, builder->module_keys, &key, sizeof key);
    if (id < builder->profile.modules.count) {
        VEC_MUTABLE(builder->profile.modules)[id].flags |= module.flags;
        return id;
    }
    if (!module.name) {
        const char *base_name = path_base(builder_get_text(builder, module.path));
        module.name = builder_intern_string(builder, *base_name ? base_name : "[unknown]");
    }
    VEC_PUSH(&builder->profile.arena, builder->profile.modules, module);
    VEC_PUSH(&builder->arena, builder->module_last_runs, 0);
    return id;
}

void builder_use_module(struct profile_builder *builder, uint32_t id)
{
    struct profile *profile = &builder->profile;
    if (builder->module_last_runs.at[id] != profile->runs.count)
        VEC_PUSH(&profile->arena, profile->run_modules, {profile->runs.count - 1, id});
    builder->module_last_runs.at[id] = profile->runs.count;
}

uint32_t builder_intern_module(struct profile_builder *builder, struct module module)
{
    uint32_t id = builder_intern_shared_module(builder, module);
    builder_use_module(builder, id);
    return id;
}

string_id builder_get_function_module(struct profile_builder *builder, uint32_t id)
{
    const struct module *module = &builder->profile.modules.at[id];
    const char *path = builder_get_text(builder, module->path);
    if (strcmp(builder_get_text(builder, module->name), path_base(path)) != 0)
        return module->name;
    /* No name starts with a newline. */
    VEC_EXTEND(&builder->arena, builder->function_modules, (size_t)id + 1);
    if (!builder->function_modules.at[id])
        builder->function_modules.at[id] = builder_intern_printf(
            builder, "\n%s\n%s", path, builder_get_text(builder, module->build_id));
    return builder->function_modules.at[id];
}

uint32_t builder_intern_named_function(struct profile_builder *builder, uint32_t module,
                                       string_id name, string_id file)
{
    struct function function = {
        .module = builder_get_function_module(builder, module), .name = name, .file = file};
    if (builder_retains(builder, DIMENSION_BUILDS))
        function.build = builder->profile.modules.at[module].build_id;
    function.scope = builder_intern_string(builder, path_base(builder_get_text(builder, file)));
    return builder_intern_function(builder, function);
}

uint32_t builder_intern_location(struct profile_builder *builder, struct location location)
{
    struct profile *profile = &builder->profile;
    return VEC_INTERN(&profile->arena, profile->locations, &profile->arena,
                      &profile->location_index, &location);
}

void builder_add_splits(struct profile_builder *builder, const struct split *splits, uint32_t count)
{
    struct profile *profile = &builder->profile;
    const uint32_t call_id = profile->symbols.splits.count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *owner = map_slot(&builder->arena, &builder->split_bins, splits[i].bin_stack);
        *owner = MIN(*owner, call_id);
        if (*owner == call_id)
            VEC_PUSH(&profile->arena, profile->symbols.splits, splits[i]);
    }
}

void builder_clear_presymbolized_frame(struct profile_builder *builder, uint32_t id)
{
    struct profile *profile = &builder->profile;
    struct location *location = VEC_MUTABLE(profile->locations) + id;
    if (location->presymbolized_frame == NONE)
        return;
    location->presymbolized_frame = NONE;
    index_add(&profile->arena, &profile->location_index, hash_key(location, sizeof *location), id);
}

void builder_add_location_symbols(struct profile_builder *builder, uint32_t location,
                                  struct location_symbols symbols)
{
    struct profile *profile = &builder->profile;
    while (profile->symbols.locations.count <= location)
        VEC_PUSH(&profile->arena, profile->symbols.locations, {NONE, NONE});
    symbols.function = profile_get_outer_frame(profile, symbols.frame)->function;
    if (profile_get_symbols(profile, location)->frame == NONE)
        VEC_MUTABLE(profile->symbols.locations)[location] = symbols;
}

void builder_set_call_site(struct profile_builder *builder, uint32_t arc, uint32_t location)
{
    struct profile *profile = &builder->profile;
    for (uint32_t id = profile->symbols.call_sites.count; id <= arc; id++)
        VEC_PUSH(&profile->arena, profile->symbols.call_sites, profile->arcs.at[id].caller);
    VEC_MUTABLE(profile->symbols.call_sites)[arc] = location;
}

uint32_t builder_intern_stack(struct profile_builder *builder, const uint32_t *locations,
                              size_t depth)
{
    return depth
               ? stack_table_intern_path(&builder->stacks, &builder->profile, locations, depth)
               : builder_intern_stack_node(builder, NONE, builder_intern_unknown_location(builder));
}

uint32_t builder_intern_context(struct profile_builder *builder, struct context context)
{
    return VEC_INTERN(&builder->profile.arena, builder->profile.contexts, &builder->arena,
                      &builder->context_index, &context);
}

uint32_t builder_intern_arc(struct profile_builder *builder, uint32_t context, uint32_t caller,
                            uint32_t callee)
{
    struct arc arc = {caller, callee, context};
    return VEC_INTERN(&builder->profile.arena, builder->profile.arcs, &builder->arena,
                      &builder->arc_index, &arc);
}

void builder_reserve_locations(struct profile_builder *builder, size_t sample_count,
                               size_t arc_count)
{
    struct profile *profile = &builder->profile;
    struct arena *arena = &profile->arena;
    VEC_RESERVE(arena, profile->locations, profile->locations.count + sample_count + arc_count);
    VEC_RESERVE(arena, profile->stacks, profile->stacks.count + sample_count);
    VEC_RESERVE(arena, profile->samples, profile->samples.count + sample_count);
    VEC_RESERVE(arena, profile->arcs, profile->arcs.count + arc_count);
    index_reserve(arena, &profile->location_index, profile->locations.count + sample_count);
    index_reserve(&builder->arena, &builder->arc_index, profile->arcs.count + arc_count);
}

void builder_reserve_stack_nodes(struct profile_builder *builder, size_t node_count)
{
    index_reserve(&builder->stacks.arena, &builder->stacks.node_index, node_count);
}
