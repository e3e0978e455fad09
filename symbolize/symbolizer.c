#include "symbolizer.h"

#include "esp_idf_bins.h"
#include "function_bounds.h"
#include "function_ranges.h"
#include "image_partition.h"
#include "offset_base.h"
#include "overlay.h"
#include "workers.h"

void symbolizer_deinit(struct symbolizer *symbolizer)
{
    binary_index_deinit(&symbolizer->binaries);
    arena_deinit(&symbolizer->arena);
}

/* Matches the modules that have no binary yet. */
static pk_error *match_modules(struct symbolizer *symbolizer, const struct profile *profile,
                               bool require_match)
{
    SCRATCH(scratch);
    struct arena *arena = &symbolizer->arena;
    struct match_options options = symbolizer->options;
    options.require_match = require_match;
    struct module_matcher matcher =
        create_module_matcher(&scratch, profile, &symbolizer->binaries, options);
    matcher.arena = arena;
    VEC_EXTEND(arena, symbolizer->matches, profile->modules.count);
    VEC_EXTEND(arena, symbolizer->bindings, profile->modules.count);
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        struct module_match *match = &symbolizer->matches.at[id];
        if (match->binding.binary)
            continue;
        *match = match_module(&matcher, id);
        if (match->error_message)
            return error_create(PK_ERROR_MISMATCH, "%s", match->error_message);
        symbolizer->bindings.at[id] = match->binding;
    }
    symbolizer->diagnostics.count = 0;
    bias_update_vec updates =
        reconcile_offset_bases(arena, profile, &symbolizer->bindings, &symbolizer->diagnostics);
    VEC_EACH (update, updates)
        symbolizer->matches.at[update->module_id].bias = update->bias;
    return nullptr;
}

static void record_diagnostics(struct profile_overlay *overlay, uint32_t module,
                               match_diagnostic_vec diagnostics)
{
    VEC_EACH (diagnostic, diagnostics)
        overlay_add_diagnostic(overlay, module, diagnostic->severity, "%s", diagnostic->text);
}

static void record_match(struct profile_overlay *overlay, uint32_t id,
                         const struct module_match *match)
{
    struct module *module = OVERLAY_EDIT(overlay, modules) + id;
    if (match->rejections)
        module->rejected = overlay_intern_string(overlay, match->rejections);
    if (match->binding.binary) {
        module->file = overlay_intern_string(overlay, match->file);
        module->flags &= ~(uint32_t)(MODULE_LACKS_COMMON_FILE | MODULE_LACKS_SPLIT_UNITS);
        module->flags |= match->flags;
    }
    if (match->binary_id) {
        module->binary_id = overlay_intern_string(overlay, match->binary_id);
        module->machine = overlay_intern_string(overlay, match->machine);
        module->bias = match->bias;
    }
    if (match->name)
        module->name = overlay_intern_string(overlay, match->name);
    record_diagnostics(overlay, id, match->diagnostics);
}

static void mark_runs_resolved_late(struct profile_overlay *overlay, const struct profile *recorded)
{
    VEC_EACH (use, recorded->run_modules) {
        const struct module *before = &recorded->modules.at[use->module],
                            *after = &overlay->profile.modules.at[use->module];
        if (recorded->runs.at[use->run].store_id >= 0 &&
            ((after->binary_id && !before->binary_id) ||
             (after->flags & ~before->flags & (MODULE_HAS_SYMBOLS | MODULE_HAS_LINES))))
            OVERLAY_EDIT(overlay, runs)[use->run].flags |= RUN_IS_RESOLVED_LATE;
    }
}

/* Gives each further image of module `id` a module, whose binding it appends to `bindings`, and
 * distributes the locations. `groups` has the location ids by recorded module. */
static void record_images(struct profile_overlay *overlay, uint32_t id,
                          const struct module_match *match, const struct groups *groups,
                          struct arena *arena, binding_vec *bindings)
{
    SCRATCH(scratch);
    index_vec modules = {};
    binding_vec image_bindings = {};
    if (match->binding.binary) {
        VEC_PUSH(&scratch, modules, id);
        VEC_PUSH(&scratch, image_bindings, match->binding);
    }
    VEC_EACH (image, match->other_images) {
        const uint32_t module = add_image_module(overlay, id);
        record_match(overlay, module, image);
        VEC_EXTEND(arena, *bindings, (size_t)module + 1);
        bindings->at[module] = image->binding;
        VEC_PUSH(&scratch, modules, module);
        VEC_PUSH(&scratch, image_bindings, image->binding);
    }
    partition_locations(overlay,
                        &(struct image_partition){id, groups->members + groups->start[id],
                                                  groups->start[id + 1] - groups->start[id],
                                                  modules.at, image_bindings.at, modules.count,
                                                  match->absolute_symbol_sources.at,
                                                  match->absolute_symbol_sources.count});
    VEC_EXTEND(arena, *bindings, overlay->profile.modules.count);
}

/* Applies what the binaries of ADDRESS_RANGE modules show about their locations. Returns the
 * bindings of the modules of the overlay, which may have gained some. */
static binding_vec record_address_ranges(struct symbolizer *symbolizer,
                                         struct profile_overlay *overlay)
{
    const struct profile *recorded = overlay->profile.base;
    SCRATCH(scratch);
    struct groups groups = {};
    binding_vec bindings = symbolizer->bindings;
    for (uint32_t id = 0; id < recorded->modules.count; id++) {
        const struct module *module = &recorded->modules.at[id];
        const struct module_match *match = &symbolizer->matches.at[id];
        const struct binary *binary = match->binding.binary;
        if (module->addressing != ADDRESS_RANGE || module->binary_id ||
            !(binary || match->absolute_symbol_sources.count))
            continue;
        if (binary)
            correct_esp_idf_bins(overlay, id, binary);
        if (binary && !(module->flags & MODULE_IS_ADDRESS_SPACE) && !has_overlay_sections(binary))
            continue;
        if (!groups.start) {
            groups = VEC_GROUP_BY(&scratch, recorded->locations, module, recorded->modules.count);
            bindings = (binding_vec){};
            VEC_APPEND(&symbolizer->arena, bindings, symbolizer->bindings.at,
                       symbolizer->bindings.count);
        }
        record_images(overlay, id, match, &groups, &symbolizer->arena, &bindings);
    }
    return bindings;
}

pk_error *symbolizer_bind(struct symbolizer *symbolizer, const struct profile *recorded,
                          bool require_match, struct symbolized_profile *result)
{
    TRY(match_modules(symbolizer, recorded, require_match));
    PROFILE_OVERLAY(overlay, recorded);
    for (uint32_t id = 0; id < recorded->modules.count; id++) {
        const struct module_match *match = &symbolizer->matches.at[id];
        record_match(&overlay, id, match);
        if (match->binding.binary &&
            recorded->modules.at[id].addressing == ADDRESS_FILE_OR_SEGMENT_OFFSET)
            record_diagnostics(&overlay, id, symbolizer->diagnostics);
    }
    mark_runs_resolved_late(&overlay, recorded);
    const binding_vec bindings = record_address_ranges(symbolizer, &overlay);
    complete_function_ranges(&overlay.profile, bindings, workers_count(symbolizer->binaries.jobs));
    *result = (struct symbolized_profile){.bindings = bindings,
                                          .debuginfod = symbolizer->binaries.debuginfod};
    overlay_finish(&overlay, &result->profile);
    return nullptr;
}

void symbolizer_forget_matches(struct symbolizer *symbolizer)
{
    symbolizer->matches.count = 0;
    symbolizer->bindings = (binding_vec){};
}

static bool is_unopened(const struct symbolized_profile *profile, uint32_t module)
{
    return profile->profile.modules.at[module].binary_id && !get_binding(profile, module);
}

bool has_unopened_binaries(const struct symbolized_profile *profile)
{
    for (uint32_t id = 0; id < profile->profile.modules.count; id++)
        if (is_unopened(profile, id))
            return true;
    return false;
}

void symbolizer_rebind(struct symbolizer *symbolizer, const struct symbolized_profile *base,
                       struct symbolized_profile *result)
{
    SCRATCH(scratch);
    PROFILE_OVERLAY(overlay, &base->profile);
    struct module_matcher matcher =
        create_module_matcher(&scratch, &base->profile, &symbolizer->binaries, symbolizer->options);
    binding_vec bindings = {};
    VEC_APPEND(&overlay.profile.arena, bindings, base->bindings.at, base->bindings.count);
    for (uint32_t id = 0; id < bindings.count; id++) {
        if (!is_unopened(base, id))
            continue;
        struct module_match match = match_stored_module(&matcher, id);
        bindings.at[id] = match.binding;
        record_match(&overlay, id, &match);
    }
    complete_function_ranges(&base->profile, bindings, workers_count(symbolizer->binaries.jobs));
    *result = (struct symbolized_profile){.bindings = bindings, .debuginfod = base->debuginfod};
    overlay_finish(&overlay, &result->profile);
}

struct function_bounds symbolizer_find_function_bounds(struct symbolizer *symbolizer,
                                                       const struct profile *partial,
                                                       uint32_t module, struct arena *arena)
{
    if (symbolizer->matches.count < partial->modules.count)
        pk_error_destroy(match_modules(symbolizer, partial, false));
    const struct binding *binding = &symbolizer->bindings.at[module];
    bool has_final_bounds = binding->binary && !prepare_function_ranges(binding->binary);
    return binding_list_function_bounds(has_final_bounds ? binding : nullptr, arena);
}

struct binding symbolizer_bind_early(struct symbolizer *symbolizer, const struct profile *partial,
                                     uint32_t location)
{
    return match_single_location(partial, &symbolizer->binaries, location,
                                 symbolizer->options.allow_mismatch);
}

pk_error *symbolizer_check_binaries(const struct symbolizer *symbolizer)
{
    VEC_EACH (file, symbolizer->binaries.files)
        if (file->binary)
            TRY(file_check_unchanged(&file->binary->file));
    VEC_EACH (archive, symbolizer->binaries.archives)
        TRY(file_check_unchanged(&(*archive)->file));
    return nullptr;
}
