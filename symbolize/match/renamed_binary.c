#include "renamed_binary.h"

#include "binary_loader.h"
#include "build_id.h"
#include "file_names.h"
#include "mapping_size.h"

static bool have_same_stem(const char *a, const char *b)
{
    size_t length = strcspn(a, ".");
    return length && length == strcspn(b, ".") && strncmp(a, b, length) == 0;
}

bool has_compatible_type(const struct binary *binary, const char *module_path)
{
    if (!path_names_shared_library(module_path))
        return !*binary->soname && module_path[0] != '[';
    /* A debug-only file has no soname. */
    return *binary->soname || (binary->load_alignment && !binary->has_interpreter);
}

bool has_related_name(const struct binary *binary, const char *module_path)
{
    const char *name = path_base(module_path);
    return (have_same_stem(name, path_base(binary->path)) ||
            have_same_stem(name, binary->soname)) &&
           has_compatible_type(binary, module_path);
}

static bool are_all_addresses_in_functions(const struct match_constraints *constraints,
                                           const struct binding *binding)
{
    binary_load_symbols(binding->binary);
    for (uint32_t i = 0; i < constraints->location_count; i++) {
        uint64_t address;
        if (!binding_to_link_address(binding, constraints_get_location(constraints, i)->address,
                                     &address))
            return false;
        const struct code_section *section = binary_section_at(binding->binary, address);
        if (!section || (!binary_extent_at(binding->binary, address) &&
                         binding->binary->has_symbol_table && !strstr(section->name, "plt")))
            return false;
    }
    return true;
}

bool is_only_possible_module(const struct match_constraints *constraints,
                             const struct validation_result *result)
{
    const struct profile *profile = constraints->profile;
    const struct binary *binary = result->binding.binary;
    const char *path = profile_get_text(profile, constraints->module->path);
    bool is_related = has_related_name(binary, path);
    if (!is_related &&
        (result->confidence < CONFIDENCE_MAPPING_SIZE || !has_compatible_type(binary, path)))
        return false;
    SCRATCH(scratch);
    bool *has_locations = NEW(&scratch, bool, profile->modules.count);
    VEC_EACH (location, profile->locations)
        has_locations[location->module] = true;
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        const struct module *other = &profile->modules.at[id];
        const char *other_path = profile_get_text(profile, other->path);
        if (other->path == constraints->module->path || other->kind != MODULE_USER ||
            other->addressing == ADDRESS_NONE)
            continue;
        if (has_related_name(binary, other_path) ||
            build_id_matches(profile_get_text(profile, other->build_id), binary->build_id))
            return false;
        if (!is_related && has_locations[id] && !other->build_id &&
            has_compatible_type(binary, other_path) &&
            check_mapping_size(other, &result->binding) != MAPPING_SIZE_DIFFERS)
            return false;
    }
    return is_related || are_all_addresses_in_functions(constraints, &result->binding);
}
