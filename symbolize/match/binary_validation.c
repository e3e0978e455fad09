#include "binary_validation.h"

#include "binary_loader.h"
#include "build_id.h"
#include "content_validation.h"
#include "kernel_symbol_list.h"
#include "mapping_size.h"
#include "offset_base.h"
#include "range_validation.h"
#include <elf.h>

/* Completes `binding` from its binary. Returns a rejection reason or nullptr, as the check_
 * functions do. */
static const char *derive_binding(struct arena *arena, const struct match_constraints *constraints,
                                  struct binding *binding)
{
    const struct module *module = constraints->module;
    switch (module->addressing) {
    case ADDRESS_RANGE: /* validate_range() derives the bias */
    case ADDRESS_LINK_TIME:
        return nullptr;
    case ADDRESS_TEXT_OFFSET: {
        const struct code_section *text = binary_section_named(binding->binary, ".text");
        if (!text)
            return "it has no .text section";
        binding->bias = -text->address;
        return nullptr;
    }
    case ADDRESS_SYMBOL_OFFSET: {
        binary_load_symbols(binding->binary);
        const char *name = profile_get_text(constraints->profile, module->base_symbol);
        const struct symbol *base_symbol = binary_symbol_named(binding->binary, name);
        if (!base_symbol)
            return arena_printf(arena, "it lacks '%s', the base symbol of the capture's addresses",
                                name);
        binding->bias = -base_symbol->address;
        return nullptr;
    }
    case ADDRESS_SEGMENT_OFFSET:
    case ADDRESS_FILE_OR_SEGMENT_OFFSET:
        *binding = infer_offset_base(constraints, binding->binary);
        return nullptr;
    default:
        binding->by_segments = true;
        return nullptr;
    }
}

static const char *check_data_model(struct arena *arena, const struct module *module,
                                    const struct binary *binary)
{
    if (!module->word_size ||
        (module->word_size == binary->word_size && module->big_endian == binary->big_endian))
        return nullptr;
    return arena_printf(arena, "it is %u-bit %s-endian, and the capture %u-bit %s-endian",
                        8 * binary->word_size, binary->big_endian ? "big" : "little",
                        8 * module->word_size, module->big_endian ? "big" : "little");
}

/* Android and Debian encode the architecture in a library's path. */
static const char *check_architecture(struct arena *arena, const char *recorded_path,
                                      const struct binary *binary)
{
    static const struct {
        const char *substring;
        unsigned machine;
    } patterns[] = {{"/lib/arm64", EM_AARCH64},      {"config.arm64_v8a.", EM_AARCH64},
                    {"/aarch64-linux-", EM_AARCH64}, {"/lib/arm/", EM_ARM},
                    {"/lib/armeabi", EM_ARM},        {"config.armeabi_v7a.", EM_ARM},
                    {"/lib/x86_64", EM_X86_64},      {"config.x86_64.", EM_X86_64},
                    {"/lib/x86/", EM_386},           {"config.x86.", EM_386}};
    for (size_t i = 0; binary->machine && i < ARRAY_SIZE(patterns); i++) {
        if (!strstr(recorded_path, patterns[i].substring))
            continue;
        if (patterns[i].machine == binary->machine)
            return nullptr;
        return arena_printf(arena, "it is for %s, but the recorded path names another architecture",
                            binary_machine_name(binary));
    }
    return nullptr;
}

/* Applies the strongest check for which the capture has data. */
static void validate_identity(struct arena *arena, const struct match_constraints *constraints,
                              struct validation_result *result)
{
    const struct module *module = constraints->module;
    const struct binary *binary = result->binding.binary;
    const char *build_id = profile_get_text(constraints->profile, module->build_id);
    if (build_id_matches(build_id, binary->build_id))
        result->confidence = CONFIDENCE_BUILD_ID;
    else if (*build_id)
        result->rejection_reason =
            arena_printf(arena, "its build id is %s, and the capture's %s",
                         *binary->build_id ? binary->build_id : "missing", build_id);
    /* Interrupts put addresses that follow no call on kernel stacks, so those are not checked. */
    if (result->rejection_reason || *build_id || module->kind == MODULE_KERNEL)
        return;
    if (module->mtime && module->mtime == binary->file.status.st_mtime) {
        result->confidence = CONFIDENCE_EXACT_METADATA;
        return;
    }
    result->rejection_reason =
        check_architecture(arena, profile_get_text(constraints->profile, module->path), binary);
    if (!result->rejection_reason)
        validate_contents(arena, constraints, result);
}

struct validation_result validate_binary(struct arena *arena,
                                         const struct match_constraints *constraints,
                                         struct binary *binary)
{
    const struct module *module = constraints->module;
    struct validation_result result = {.binding.binary = binary,
                                       .confidence = CONFIDENCE_UNVERIFIED};
    result.rejection_reason = derive_binding(arena, constraints, &result.binding);
    if (binary->is_symbol_list && (module->flags & MODULE_IS_ADDRESS_SPACE))
        return validate_range(arena, constraints, binary);
    if (binary->is_symbol_list) {
        validate_symbol_list(arena, constraints, &result);
        return result;
    }
    const char *data_model_mismatch = check_data_model(arena, module, binary);
    if (data_model_mismatch) {
        result.rejection_reason = data_model_mismatch;
        return result;
    }
    if (module->addressing == ADDRESS_RANGE)
        return validate_range(arena, constraints, binary);
    if (module_is_in_archive(constraints->profile, module))
        result.binding.bias = constraints->image_offset ? constraints->image_offset
                                                        : estimate_image_offset(module, binary);
    validate_identity(arena, constraints, &result);
    return result;
}
