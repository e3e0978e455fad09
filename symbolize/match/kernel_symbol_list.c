#include "kernel_symbol_list.h"

#include "build_id.h"
#include "file_names.h"

/* A module's code is aligned to at least this. */
enum { PAGE_SIZE_MIN = 4096 };

bool module_is_kernel_image(const struct profile *profile, const struct module *module)
{
    const char *name = path_base(profile_get_text(profile, module->path));
    return module->kind == MODULE_KERNEL && !strstr(name, ".ko") &&
           (module->addressing != ADDRESS_TEXT_OFFSET || name[0] != '[');
}

const char *get_kernel_build_id(const struct profile *profile, const struct module *module)
{
    if (module->kind != MODULE_KERNEL)
        return "";
    if (module_is_kernel_image(profile, module))
        return profile_get_text(profile, module->build_id);
    const struct run_module *uses = profile->run_modules.at;
    uint32_t first = 0;
    while (first < profile->run_modules.count && &profile->modules.at[uses[first].module] != module)
        first++;
    VEC_EACH (use, profile->run_modules) {
        const struct module *other = &profile->modules.at[use->module];
        if (first < profile->run_modules.count && use->run == uses[first].run && other->build_id &&
            module_is_kernel_image(profile, other))
            return profile_get_text(profile, other->build_id);
    }
    return "";
}

static const char *bind_loadable_module(struct arena *arena,
                                        const struct match_constraints *constraints,
                                        struct validation_result *result)
{
    const struct module *module = constraints->module;
    const char *name =
        get_kernel_module_name(arena, profile_get_text(constraints->profile, module->path));
    const struct code_section *section =
        binary_section_named(result->binding.binary, JOIN(arena, "[", name, "]"));
    /* With --trust-symbols, this makes every address fall outside the list. */
    result->binding = (struct binding){.binary = result->binding.binary};
    if (!section || module->addressing != ADDRESS_TEXT_OFFSET)
        return arena_printf(arena, "it lists no symbol of module %s", name);
    if (module->low && section->address - module->low < PAGE_SIZE_MIN) {
        result->binding.bias = -module->low;
        result->confidence = CONFIDENCE_MAPPING_SIZE;
        return nullptr;
    }
    /* The list is from another boot. Its first symbol gives the start of the module's code only if
     * no unnamed code precedes it. */
    if (section->address % PAGE_SIZE_MIN)
        return arena_printf(arena, "it has module %s at an address other than the capture's", name);
    result->binding.bias = -section->address;
    if (module->high > module->low && section->size > module->high - module->low + PAGE_SIZE_MIN)
        return arena_printf(arena, "its module %s is larger than the capture's", name);
    return nullptr;
}

void validate_symbol_list(struct arena *arena, const struct match_constraints *constraints,
                          struct validation_result *result)
{
    const struct module *module = constraints->module;
    if (!result->binding.binary->is_kernel_symbol_list) {
        result->rejection_reason =
            module->kind == MODULE_KERNEL
                ? "it has no _stext or _text, so it does not list the symbols of a kernel"
                : "a list of symbols cannot be checked against this capture: give the executable";
        return;
    }
    if (module->kind != MODULE_KERNEL) {
        result->rejection_reason = "it lists the symbols of a kernel";
        return;
    }
    if (!module_is_kernel_image(constraints->profile, module))
        result->rejection_reason = bind_loadable_module(arena, constraints, result);
    const char *expected_id = get_kernel_build_id(constraints->profile, module);
    const char *list_id = result->binding.binary->build_id;
    if (!*expected_id || !*list_id)
        return;
    /* A list from perf's cache then outranks a plain copy of /proc/kallsyms, which has no id. */
    if (!build_id_matches(expected_id, list_id))
        result->rejection_reason = arena_printf(
            arena, "its kernel's build id is %s, and the capture's %s", list_id, expected_id);
    else if (module_is_kernel_image(constraints->profile, module) ||
             result->confidence == CONFIDENCE_MAPPING_SIZE)
        result->confidence = CONFIDENCE_BUILD_ID;
}
