#include "image_partition.h"

#include "absolute_symbols.h"
#include "ambiguous_name.h"
#include "demangle.h"
#include "sort.h"

struct partitioner {
    struct profile_overlay *overlay;
    const struct image_partition *partition;
    struct arena arena;
    VEC(struct code_image) images;
    absolute_symbol_vec absolute_symbols;
    index_vec added_modules;
    uint32_t outside_module, ambiguous_module; /* NONE until they are needed */
    index_vec containing_images;               /* of the current location */
    string_vec names;                          /* the same */
    const char *first_ambiguous_name;
    bool has_estimated_extents;
};

uint32_t add_image_module(struct profile_overlay *overlay, uint32_t parent)
{
    const struct module *recorded = &overlay->profile.base->modules.at[parent];
    OVERLAY_PUSH(overlay, modules,
                 {.low = recorded->low,
                  .high = recorded->high,
                  .base_symbol = recorded->base_symbol,
                  .addressing = recorded->addressing,
                  .word_size = recorded->word_size,
                  .big_endian = recorded->big_endian,
                  .flags = recorded->flags & MODULE_IS_ADDRESS_SPACE});
    return overlay->profile.modules.count - 1;
}

/* Creates the module `name` if `*id` is NONE. Returns `*id`. */
static uint32_t get_pseudo_module(struct partitioner *partitioner, uint32_t *id, const char *name,
                                  enum addressing addressing)
{
    if (*id != NONE)
        return *id;
    struct profile_overlay *overlay = partitioner->overlay;
    const string_id name_id = overlay_intern_string(overlay, name);
    *id = add_image_module(overlay, partitioner->partition->module);
    struct module *module = OVERLAY_EDIT(overlay, modules) + *id;
    /* When a store is read, `base_symbol` distinguishes it from a module that was never bound. */
    module->name = module->base_symbol = name_id;
    module->addressing = addressing;
    module->flags = addressing == ADDRESS_RANGE ? module->flags : 0;
    VEC_PUSH(&partitioner->arena, partitioner->added_modules, *id);
    return *id;
}

/* `function_name` is nullptr to leave the location to the resolver. */
static void assign_location(struct profile_overlay *overlay, uint32_t id, uint32_t module,
                            const char *function_name)
{
    uint32_t frame = NONE;
    if (function_name) {
        const struct function function = {.module = overlay->profile.modules.at[module].name,
                                          .name = overlay_intern_string(overlay, function_name)};
        frame = overlay_intern_frame(
            overlay, (struct frame){overlay_intern_function(overlay, function), 0, 0, NONE});
    }
    const struct location *current = &overlay->profile.locations.at[id];
    if (current->module == module && current->presymbolized_frame == frame)
        return;
    struct location *location = OVERLAY_EDIT(overlay, locations) + id;
    location->module = module;
    location->presymbolized_frame = frame;
    /* The resolver retains the frame of a location that has a span. */
    if (function_name)
        location->span = MAX(location->span, 1);
    if (id < overlay->profile.symbols.locations.count)
        overlay_set_symbols(overlay, id, NONE, 0, 0);
}

static void assign_outside_location(struct partitioner *partitioner, uint32_t id)
{
    struct profile_overlay *overlay = partitioner->overlay;
    const struct location *location = &overlay->profile.locations.at[id];
    const struct absolute_symbol *symbol =
        find_absolute_symbol(partitioner->absolute_symbols, location);
    partitioner->has_estimated_extents |= symbol && !symbol->has_size;
    const char *name = symbol ? symbol->name : nullptr;
    if (!symbol && location->presymbolized_frame != NONE) { /* a store has named it */
        const struct profile *profile = &overlay->profile;
        const uint32_t function = profile->frames.at[location->presymbolized_frame].function;
        name = profile_get_text(profile, profile->functions.at[function].name);
    }
    assign_location(overlay, id,
                    get_pseudo_module(partitioner, &partitioner->outside_module, "[outside images]",
                                      ADDRESS_RANGE),
                    name);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *format_ambiguous_name(struct arena *arena, string_vec names)
{
    enum { LISTED_NAME_COUNT_MAX = 8 };
    VEC_EACH (name, names)
        *name = *name ? demangle_symbol(arena, *name, false) : "unknown";
    sort_array(names.at, names.count, sizeof *names.at, compare_names);
    const char *list = names.at[0];
    for (uint32_t i = 1; i < MIN(names.count, LISTED_NAME_COUNT_MAX); i++)
        list = JOIN(arena, list, " or ", names.at[i]);
    return JOIN(arena, AMBIGUOUS_NAME_PREFIX, list,
                names.count > LISTED_NAME_COUNT_MAX ? " or others]" : "]");
}

/* The last function before a gap in an nm list has an estimated end, so it yields to an image that
 * starts after it. */
static bool is_superseded(const struct partitioner *partitioner, const struct code_image *image,
                          const struct location *location)
{
    const struct binary *binary = image->binding.binary;
    const struct extent *extent =
        binary->is_symbol_list ? binary_extent_at(binary, location->address - image->binding.bias)
                               : nullptr;
    if (!extent || extent->symbol->size)
        return false;
    VEC_EACH (other, partitioner->images) {
        const struct address_range *range = code_image_find_range(other, location);
        if (other != image && range &&
            range->start + other->binding.bias > extent->start + image->binding.bias)
            return true;
    }
    return false;
}

static void find_containing_images(struct partitioner *partitioner, const struct location *location)
{
    partitioner->containing_images.count = 0;
    for (uint32_t index = 0; index < partitioner->images.count; index++) {
        const struct code_image *image = &partitioner->images.at[index];
        if (code_image_find_range(image, location) && !is_superseded(partitioner, image, location))
            VEC_PUSH(&partitioner->arena, partitioner->containing_images, index);
    }
}

/* For a location in several images, or in an overlay section of one. */
static void assign_overlay_location(struct partitioner *partitioner, uint32_t id)
{
    struct profile_overlay *overlay = partitioner->overlay;
    const index_vec containing = partitioner->containing_images;
    SCRATCH(scratch);
    partitioner->names.count = 0;
    VEC_EACH (index, containing)
        code_image_list_functions(&partitioner->images.at[*index],
                                  &overlay->profile.locations.at[id], &partitioner->arena,
                                  &partitioner->names);
    const bool is_ambiguous = partitioner->names.count > 1 || !partitioner->names.at[0];
    const char *name = is_ambiguous ? format_ambiguous_name(&scratch, partitioner->names)
                                    : partitioner->names.at[0];
    if (is_ambiguous && !partitioner->first_ambiguous_name)
        partitioner->first_ambiguous_name = arena_strdup(&partitioner->arena, name);
    assign_location(overlay, id,
                    containing.count == 1
                        ? partitioner->partition->image_modules[containing.at[0]]
                        : get_pseudo_module(partitioner, &partitioner->ambiguous_module,
                                            "[several images]", ADDRESS_NONE),
                    name);
}

static void add_modules_to_runs(struct profile_overlay *overlay, uint32_t parent, index_vec modules)
{
    const typeof(overlay->profile.run_modules) previous = overlay->profile.run_modules;
    typeof(overlay->profile.run_modules) *uses = &overlay->profile.run_modules;
    *uses = (typeof(*uses)){};
    VEC_EACH (use, previous) {
        VEC_PUSH(&overlay->profile.arena, *uses, *use);
        for (uint32_t i = 0; use->module == parent && i < modules.count; i++)
            VEC_PUSH(&overlay->profile.arena, *uses, {use->run, modules.at[i]});
    }
    if (previous.at != overlay->profile.base->run_modules.at)
        arena_resize(&overlay->profile.arena, (void *)previous.at, 0);
}

static void add_diagnostics(const struct partitioner *partitioner)
{
    if (partitioner->first_ambiguous_name)
        overlay_add_diagnostic(partitioner->overlay, partitioner->partition->module,
                               SEVERITY_WARNING,
                               "overlays share addresses, and the capture does not record which "
                               "was loaded. Their samples are in rows such as %s",
                               partitioner->first_ambiguous_name);
    if (partitioner->has_estimated_extents)
        overlay_add_diagnostic(partitioner->overlay, partitioner->outside_module, SEVERITY_HEADER,
                               "names in [outside images] are absolute linker symbols without a "
                               "size, so each may include unnamed code that follows it");
}

void partition_locations(struct profile_overlay *overlay, const struct image_partition *partition)
{
    struct partitioner partitioner = {overlay, partition, .outside_module = NONE,
                                      .ambiguous_module = NONE};
    struct arena *arena = &partitioner.arena;
    ARENA_GUARD(arena);
    for (uint32_t i = 0; i < partition->image_count; i++) {
        VEC_PUSH(arena, partitioner.images, create_code_image(arena, partition->bindings[i]));
        if (i)
            VEC_PUSH(arena, partitioner.added_modules, partition->image_modules[i]);
    }
    const bool is_address_space =
        overlay->profile.modules.at[partition->module].flags & MODULE_IS_ADDRESS_SPACE;
    partitioner.absolute_symbols = list_absolute_symbols(arena, partition->absolute_symbol_sources,
                                                         partition->absolute_symbol_source_count);
    for (uint32_t i = 0; i < partition->location_count; i++) {
        const uint32_t id = partition->location_ids[i];
        const struct location *location = &overlay->profile.locations.at[id];
        find_containing_images(&partitioner, location);
        const index_vec containing = partitioner.containing_images;
        if (containing.count > 1 ||
            (containing.count &&
             code_image_is_in_overlay(&partitioner.images.at[containing.at[0]], location)))
            assign_overlay_location(&partitioner, id);
        else if (is_address_space && containing.count)
            assign_location(overlay, id, partition->image_modules[containing.at[0]], nullptr);
        else if (is_address_space)
            assign_outside_location(&partitioner, id);
    }
    if (partitioner.added_modules.count)
        add_modules_to_runs(overlay, partition->module, partitioner.added_modules);
    add_diagnostics(&partitioner);
}
