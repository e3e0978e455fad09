#include "module_matcher.h"

#include "binary_loader.h"
#include "binary_selection.h"
#include "build_identity.h"
#include "capture_time.h"
#include "coverage_diagnostics.h"
#include "debug_info.h"
#include "dwarf_files.h"
#include "go_table.h"
#include "mini_debug_info.h"

/* Files that were copied together get modification times in any order. */
static constexpr int64_t COPY_DURATION_MAX_NS = 2'000'000'000;

static const double *compute_self_weights(struct arena *arena, const struct profile *profile)
{
    double *weights = NEW(arena, double, profile->locations.count);
    uint32_t metric_id = profile_find_metric(profile, METRIC_SAMPLES);
    const struct column *counts =
        metric_id == NONE ? nullptr : &profile->metrics.at[metric_id].samples;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        uint32_t location_id = profile->stacks.at[profile->samples.at[i].stack].location;
        weights[location_id] += counts ? (double)column_get_total(counts, i) : 1;
    }
    return weights;
}

struct module_matcher create_module_matcher(struct arena *arena, const struct profile *profile,
                                            struct binary_index *index,
                                            struct match_options options)
{
    bool has_range_module = false;
    VEC_EACH (module, profile->modules) {
        if (module->addressing != ADDRESS_RANGE)
            continue;
        has_range_module = true;
        /* The user's binaries may be intended for this module rather than the unresolved ones. */
        if (module->binary_id)
            options.require_match = false;
    }
    return (struct module_matcher){
        .arena = arena,
        .profile = profile,
        .index = index,
        .options = options,
        .locations_by_module =
            VEC_GROUP_BY(arena, profile->locations, module, profile->modules.count),
        .self_weights = has_range_module ? compute_self_weights(arena, profile) : nullptr,
    };
}

static struct match_constraints get_constraints(const struct module_matcher *matcher,
                                                uint32_t module_id)
{
    const struct groups *groups = &matcher->locations_by_module;
    return (struct match_constraints){
        .profile = matcher->profile,
        .module = &matcher->profile->modules.at[module_id],
        .location_ids = groups->members + groups->start[module_id],
        .location_count = groups->start[module_id + 1] - groups->start[module_id],
        .self_weights = matcher->self_weights,
        .has_load_address = matcher->options.has_load_address,
        .load_address = matcher->options.load_address,
    };
}

static uint32_t get_binary_flags(const struct binary *binary)
{
    return (binary->has_symbol_table ? MODULE_HAS_SYMBOLS : 0U) |
           (binary->has_lines ? MODULE_HAS_LINES : 0U) |
           (binary->has_lines && debug_info_get_source(binary)->has_alternate_link &&
                    !binary->common_file
                ? MODULE_LACKS_COMMON_FILE
                : 0U);
}

/* Appends the rejected debug files of `binary` that the module's own search has not listed. */
static void append_rejections(struct arena *arena, const struct binary *binary,
                              struct module_match *match)
{
    for (uint32_t i = 0; i < MIN(binary->rejections.count, LISTED_REJECTION_COUNT_MAX); i++) {
        const char *line = binary->rejections.at[i],
                   *listed = match->rejections ? match->rejections : "";
        const char *prefix =
            arena_printf(arena, "\n%.*s: ", (int)(strstr(line, ": ") - line), line);
        if (!strstr(JOIN(arena, "\n", listed), prefix))
            match->rejections = JOIN(arena, listed, *listed ? "\n" : "", line);
    }
}

/* Loads the binary's symbols, sets `binding`, `file` and `flags`, and adds to `rejections`. */
static void accept_binding(const struct module_matcher *matcher, struct binding binding,
                           struct module_match *match)
{
    struct arena *arena = matcher->arena;
    resolve_dwarf_files(matcher->index, binding.binary);
    load_go_table(binding.binary);
    load_mini_debug_info(binding.binary);
    append_rejections(arena, binding.binary, match);
    binary_load_symbols(binding.binary);
    const char *real_path = path_real(arena, binding.binary->path);
    match->binding = binding;
    match->file = *real_path ? real_path : binding.binary->path;
    match->flags = get_binary_flags(binding.binary);
}

/* Prefers the stored bias, which may have come from options that this command lacks. */
static struct binding find_stored_binding(const struct module_matcher *matcher, uint32_t module_id)
{
    struct match_constraints constraints = get_constraints(matcher, module_id);
    struct binding binding =
        select_binary(matcher->arena, matcher->index, &constraints, matcher->options.allow_mismatch)
            .best.binding;
    uint64_t stored_bias = constraints.module->bias;
    if (binding.by_segments && !stored_bias)
        return binding;
    return (struct binding){.binary = binding.binary, .bias = stored_bias};
}

struct module_match match_stored_module(const struct module_matcher *matcher, uint32_t module_id)
{
    struct module_match match = {};
    struct binding binding = find_stored_binding(matcher, module_id);
    if (binding.binary)
        accept_binding(matcher, binding, &match);
    return match;
}

/* The store may have been created with a stripped copy of the binary. */
static struct module_match match_missing_debug_information(const struct module_matcher *matcher,
                                                           uint32_t module_id)
{
    struct module_match match = {};
    uint32_t missing_flags =
        ~matcher->profile->modules.at[module_id].flags & (MODULE_HAS_SYMBOLS | MODULE_HAS_LINES);
    if (!missing_flags ||
        !(binary_index_has_search_path(matcher->index) || matcher->index->debuginfod))
        return match;
    struct binding binding = find_stored_binding(matcher, module_id);
    if (binding.binary && (get_binary_flags(binding.binary) & missing_flags))
        accept_binding(matcher, binding, &match);
    return match;
}

static bool have_same_functions(const struct binary *a, const struct binary *b)
{
    if (a->extents.count != b->extents.count)
        return false;
    for (uint32_t i = 0; i < a->extents.count; i++) {
        const struct extent *first = &a->extents.at[i], *second = &b->extents.at[i];
        if (first->start != second->start || first->end != second->end ||
            strcmp(first->symbol->name, second->symbol->name) != 0)
            return false;
    }
    return true;
}

/* Two builds that differ only in a constant give the same function names, so either can be used.
 * Their line tables may differ, so line information is disabled. */
static void resolve_equivalent_tie(struct arena *arena, struct binary_selection *selection,
                                   match_diagnostic_vec *diagnostics)
{
    struct binary *binary = selection->best.binding.binary;
    if (!selection->tied_binary || selection->has_multiple_ties ||
        !have_same_functions(binary, selection->tied_binary))
        return;
    if (binary->has_lines)
        match_diagnostics_add(
            arena, diagnostics, SEVERITY_WARNING,
            "both %s and %s match, and have the same functions. For lines, name only "
            "the one that ran",
            binary->path, selection->tied_binary->path);
    binary->has_lines = false;
    selection->tied_binary = nullptr;
}

/* Returns nullptr if there is a unique match, or if there was no candidate. */
static const char *format_mismatch_error(struct arena *arena,
                                         const struct binary_selection *selection)
{
    if (selection->tied_binary)
        return arena_printf(arena,
                            "both %s and %s match the capture, which does not name its program. "
                            "Name the one that ran",
                            selection->best.binding.binary->path, selection->tied_binary->path);
    if (selection->best.binding.binary || !selection->rejection_count)
        return nullptr;
    return arena_printf(arena,
                        "%s be the program that was profiled:\n%s%s\nUse the exact build that ran "
                        "(unstripped), or profile again. For a relocated image, give "
                        "--load-address; --trust-symbols skips this check",
                        selection->rejection_count == 1 ? "this binary cannot"
                                                        : "none of these binaries can",
                        selection->rejections,
                        selection->rejection_count > LISTED_REJECTION_COUNT_MAX ? "\n..." : "");
}

/* Returns runtime address - link-time address, or 0 if that varies among the module's locations. */
static uint64_t compute_constant_bias(const struct match_constraints *constraints,
                                      const struct binding *binding)
{
    uint64_t bias = binding->bias;
    bool has_location = false;
    for (uint32_t i = 0; binding->by_segments && i < constraints->location_count; i++) {
        uint64_t runtime_address = constraints_get_location(constraints, i)->address, link_address;
        if (!binding_to_link_address(binding, runtime_address, &link_address))
            continue;
        if (has_location && runtime_address - link_address != bias)
            return 0;
        bias = runtime_address - link_address;
        has_location = true;
    }
    return bias;
}

/* Returns nullptr if the name from the capture stays. */
static const char *derive_module_name(const struct match_constraints *constraints,
                                      const struct binary *binary)
{
    const struct module *module = constraints->module;
    if (module_is_in_archive(constraints->profile, module))
        return *binary->soname ? binary->soname : path_base(binary->path);
    return !module->path || module->addressing == ADDRESS_RANGE ? path_base(binary->path) : nullptr;
}

static void accept_selection(const struct module_matcher *matcher,
                             const struct match_constraints *constraints,
                             const struct validation_result *result, struct module_match *match)
{
    struct arena *arena = matcher->arena;
    struct binary *binary = result->binding.binary;
    accept_binding(matcher, result->binding, match);
    /* Only stores, exports and comparisons distinguish builds that have equal code. */
    const bool distinguishes_builds =
        constraints->profile->plan.dimensions &
        ~(unsigned)(DIMENSION_STACKS | DIMENSION_ADDRESSES | DIMENSION_CALLERS);
    match->binary_id =
        distinguishes_builds ? binary_identity(binary) : binary_get_code_identity(binary);
    match->machine = binary_machine_name(binary);
    match->bias = compute_constant_bias(constraints, &result->binding);
    match->name = derive_module_name(constraints, binary);
    if (result->rejection_reason)
        match_diagnostics_add(arena, &match->diagnostics, SEVERITY_WARNING,
                              "%s is used because of --trust-symbols, but names may be wrong: %s",
                              binary->path, result->rejection_reason);
    const struct module *module = constraints->module;
    if (module->addressing != ADDRESS_RANGE)
        return;
    if (!(module->flags & MODULE_IS_ADDRESS_SPACE) || !constraints->location_count)
        add_coverage_diagnostics(arena, constraints, &result->binding, &match->diagnostics);
    if (result->confidence == CONFIDENCE_UNVERIFIED && !result->rejection_reason &&
        is_modified_after_capture(constraints->profile, module,
                                  file_mtime_ns(&binary->file.status) - COPY_DURATION_MAX_NS))
        match_diagnostics_add(arena, &match->diagnostics, SEVERITY_WARNING,
                              "%s is newer than the capture, which has nothing to verify it with. "
                              "If it was rebuilt, names may be wrong: use the build that ran",
                              binary->path);
}

static struct module_match complete_selection(const struct module_matcher *matcher,
                                              const struct match_constraints *constraints,
                                              struct binary_selection selection)
{
    struct arena *arena = matcher->arena;
    struct module_match match = {};
    if (constraints->module->addressing == ADDRESS_RANGE) {
        if (!constraints->location_count)
            selection.tied_binary = nullptr; /* no address can be misattributed */
        resolve_equivalent_tie(arena, &selection, &match.diagnostics);
        if (matcher->options.require_match)
            match.error_message = format_mismatch_error(arena, &selection);
    }
    if (selection.tied_binary)
        reject_ambiguous_selection(arena, &selection);
    /* A search without candidates keeps the rejections that a store recorded. */
    if (*selection.rejections || selection.best.binding.binary)
        match.rejections = selection.rejections;
    if (selection.best.binding.binary)
        accept_selection(matcher, constraints, &selection.best, &match);
    return match;
}

/* A build system may give every image one file name, as Zephyr's does. */
static const char *derive_image_name(const struct image_selection *selection,
                                     const struct module_match *match)
{
    const char *path = match->binding.binary->path;
    size_t length = strlen(match->name);
    VEC_EACH (image, selection->images)
        if (image->best.binding.binary != match->binding.binary)
            length = MAX(length,
                         path_get_distinct_suffix_length(path, image->best.binding.binary->path));
    return path + strlen(path) - length;
}

static struct module_match match_address_space(const struct module_matcher *matcher,
                                               const struct match_constraints *constraints)
{
    const struct image_selection selection =
        select_images(matcher->arena, matcher->index, constraints, matcher->options.allow_mismatch);
    struct module_match result = {};
    VEC_EACH (image, selection.images) {
        struct module_match match = complete_selection(matcher, constraints, *image);
        if (image->tied_binary && !match.binding.binary)
            return match;
        if (match.binding.binary && match.name)
            match.name = derive_image_name(&selection, &match);
        if (image == selection.images.at)
            result = match;
        else
            VEC_PUSH(matcher->arena, result.other_images, match);
    }
    result.absolute_symbol_sources = selection.absolute_symbol_sources;
    return result;
}

struct module_match match_module(const struct module_matcher *matcher, uint32_t module_id)
{
    const struct match_constraints constraints = get_constraints(matcher, module_id);
    if (constraints.module->binary_id)
        return match_missing_debug_information(matcher, module_id);
    if (constraints.module->flags & MODULE_IS_ADDRESS_SPACE)
        return match_address_space(matcher, &constraints);
    return complete_selection(matcher, &constraints,
                              select_binary(matcher->arena, matcher->index, &constraints,
                                            matcher->options.allow_mismatch));
}

struct binding match_single_location(const struct profile *profile, struct binary_index *index,
                                     uint32_t location_id, bool allow_mismatch)
{
    SCRATCH(scratch);
    struct match_constraints constraints = {
        .profile = profile,
        .module = &profile->modules.at[profile->locations.at[location_id].module],
        .location_ids = &location_id,
        .location_count = 1,
    };
    struct binary_selection selection =
        select_binary(&scratch, index, &constraints, allow_mismatch);
    return selection.tied_binary ? (struct binding){} : selection.best.binding;
}
