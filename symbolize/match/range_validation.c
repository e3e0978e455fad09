#include "range_validation.h"

#include "binary_loader.h"
#include "calls.h"
#include "sort.h"

enum {
    PAGE_ALIGNMENT = 4096,
    PROLOGUE_SIZE_MAX = 1024, /* from a function's entry to its call of mcount */
};

static uint64_t get_image_base(const struct binary *binary)
{
    uint64_t base = binary->segments.count ? UINT64_MAX : 0;
    VEC_EACH (segment, binary->segments)
        base = MIN(base, segment->address);
    return base - base % PAGE_ALIGNMENT;
}

static bool references_monstartup(const struct binary *binary)
{
    return binary_symbol_named(binary, "__monstartup") ||
           binary_symbol_named(binary, "monstartup") || binary_symbol_named(binary, "_monstartup");
}

/* monstartup() rounds the end of the range up to a multiple of 4. */
static uint64_t round_range_end(uint64_t address)
{
    return (address + 3) & ~(uint64_t)3;
}

uint64_t get_profiled_range_end(const struct binary *binary)
{
    const struct symbol *etext =
        references_monstartup(binary) ? binary_symbol_named(binary, "etext") : nullptr;
    return etext && etext->kind != SYMBOL_IMPORT ? round_range_end(etext->address) : 0;
}

static bool have_same_page_offset(uint64_t a, uint64_t b)
{
    return (a - b) % PAGE_ALIGNMENT == 0;
}

/* Estimates etext in a stripped program. Linkers define it at the end of a code section or of a
 * segment, and relocation preserves its offset in the page. */
static uint64_t estimate_range_end(const struct binary *binary, uint64_t runtime_end)
{
    uint64_t end = 0;
    VEC_EACH (section, binary->code)
        if (!end || !have_same_page_offset(runtime_end, end))
            end = round_range_end(section->address + section->size);
    VEC_EACH (segment, binary->segments) {
        uint64_t segment_end = round_range_end(segment->address + segment->memory_size);
        if (!have_same_page_offset(runtime_end, end) &&
            have_same_page_offset(runtime_end, segment_end))
            end = segment_end;
    }
    return end;
}

static bool overlaps_code(const struct binary *binary, uint64_t link_address, uint64_t size)
{
    uint32_t count = VEC_COUNT_AT_MOST(binary->code, link_address + MAX(size, 1) - 1);
    return count &&
           link_address < binary->code.at[count - 1].address + binary->code.at[count - 1].size;
}

/* Returns a rejection reason if most samples are outside the code sections, else nullptr. */
static const char *check_samples(struct arena *arena, const struct match_constraints *constraints,
                                 const struct binding *binding)
{
    double total_weight = 0, code_weight = 0;
    for (uint32_t i = 0; i < constraints->location_count; i++) {
        const struct location *location = constraints_get_location(constraints, i);
        double weight = constraints->self_weights[constraints->location_ids[i]];
        total_weight += weight;
        if (weight != 0 &&
            overlaps_code(binding->binary, location->address - binding->bias, location->span))
            code_weight += weight;
    }
    if (2 * code_weight >= total_weight)
        return nullptr;
    return arena_printf(arena, "%d%% of the samples lie outside its code",
                        (int)(100 - 100 * code_weight / total_weight));
}

static bool is_in_prologue(const struct binary *binary, uint64_t link_address)
{
    const struct extent *extent = binary_extent_at(binary, link_address);
    return extent && extent->symbol->size &&
           link_address - extent->symbol->address <= PROLOGUE_SIZE_MAX;
}

/* In a stripped file, any code outside the exported functions may be a static function's entry. */
static bool may_be_function_entry(const struct binary *binary, uint64_t link_address)
{
    const struct extent *extent = binary_extent_at(binary, link_address);
    return extent ? extent->start == link_address
                  : !binary->has_symbol_table && binary_section_at(binary, link_address);
}

/* The callee address of an arc is a function's entry or the return address of its mcount call. */
static void validate_callees(struct arena *arena, const struct match_constraints *constraints,
                             struct validation_result *result)
{
    const struct binary *binary = result->binding.binary;
    const struct module *module = constraints->module;
    uint32_t callee_count = 0, decoded_count = 0, invalid_count = 0, outside_prologue_count = 0;
    for (uint32_t i = 0; i < constraints->location_count; i++) {
        const struct location *location = constraints_get_location(constraints, i);
        bool is_in_range =
            !module->high || (location->address >= module->low && location->address < module->high);
        if (location->kind != LOCATION_CALLEE || !is_in_range)
            continue;
        uint64_t link_address = without_mode_bit(binary, location->address - result->binding.bias);
        uint64_t call_target;
        enum call call = call_before(binary, link_address, &call_target);
        callee_count++;
        decoded_count += call != CALL_UNKNOWN;
        invalid_count += call == CALL_NONE && !may_be_function_entry(binary, link_address);
        /* A debug-only file has no instructions, so only the offset in the function is checked. */
        outside_prologue_count += binary->is_debug_only && !is_in_prologue(binary, link_address);
    }
    if (outside_prologue_count)
        result->rejection_reason = arena_printf(
            arena,
            "%" PRIu32 " of the %" PRIu32 " called addresses are not in a function's prologue",
            outside_prologue_count, callee_count);
    else if (invalid_count)
        result->rejection_reason =
            arena_printf(arena,
                         "%" PRIu32 " of the %" PRIu32 " called addresses are neither a "
                         "function's entry nor just after a call",
                         invalid_count, decoded_count);
    else if (decoded_count)
        result->confidence = MAX(result->confidence, CONFIDENCE_CALL_SITES);
}

/* Derives the load bias from `link_end`, the link-time address of `module->high`. */
static struct validation_result validate_range_end(struct arena *arena,
                                                   const struct match_constraints *constraints,
                                                   struct binary *binary, uint64_t link_end)
{
    const struct module *module = constraints->module;
    struct validation_result result = {.binding.binary = binary,
                                       .confidence = CONFIDENCE_EXACT_METADATA};
    uint64_t bias = module->high - link_end, link_start = module->low - bias;
    if (bias && (!binary->load_alignment || bias % binary->load_alignment ||
                 link_start < get_image_base(binary) || link_start >= link_end)) {
        result.rejection_reason = arena_printf(
            arena, "its code ends at 0x%" PRIx64 " (etext), and the profiled code at 0x%" PRIx64,
            link_end, module->high);
        return result;
    }
    result.binding.bias = bias;
    validate_callees(arena, constraints, &result);
    return result;
}

static struct validation_result validate_bias(struct arena *arena,
                                              const struct match_constraints *constraints,
                                              struct binary *binary, uint64_t bias)
{
    struct validation_result result = {.binding = {.binary = binary, .bias = bias},
                                       .confidence = CONFIDENCE_UNVERIFIED};
    result.rejection_reason = check_samples(arena, constraints, &result.binding);
    if (!result.rejection_reason)
        validate_callees(arena, constraints, &result);
    return result;
}

/* Only its form shows that a gmon.out, which has a word size, is a debug probe's. A dynamically
 * linked program is no firmware, so all checks apply to it. */
static bool may_be_one_of_several_images(const struct module *module, const struct binary *binary)
{
    return (module->flags & MODULE_IS_ADDRESS_SPACE) && !(module->flags & MODULE_PROFILED_ITSELF) &&
           !(module->word_size && (binary->has_interpreter || binary->libraries.count));
}

struct validation_result validate_range(struct arena *arena,
                                        const struct match_constraints *constraints,
                                        struct binary *binary)
{
    const struct module *module = constraints->module;
    binary_load_symbols(binary);
    const uint64_t requested_bias =
        constraints->has_load_address ? constraints->load_address - get_image_base(binary) : 0;
    if (may_be_one_of_several_images(module, binary))
        return (struct validation_result){.binding = {.binary = binary, .bias = requested_bias},
                                          .confidence = CONFIDENCE_UNVERIFIED};
    if (constraints->has_load_address)
        return validate_bias(arena, constraints, binary, requested_bias);

    uint64_t link_end = module->high ? get_profiled_range_end(binary) : 0;
    if (!link_end && (module->flags & MODULE_PROFILED_ITSELF) && binary->libraries.count) {
        if (!references_monstartup(binary))
            return (struct validation_result){.binding.binary = binary,
                                              .rejection_reason = "it was not linked with -pg"};
        link_end = binary->has_symbol_table ? 0 : estimate_range_end(binary, module->high);
    }
    if (link_end)
        return validate_range_end(arena, constraints, binary, link_end);

    struct validation_result result = validate_bias(arena, constraints, binary, 0);
    /* The range may be the mapping of a relocated image, which only call sites can confirm. */
    if (result.rejection_reason && binary->load_alignment &&
        module->low % binary->load_alignment == 0) {
        struct validation_result relocated =
            validate_bias(arena, constraints, binary, module->low - get_image_base(binary));
        if (!relocated.rejection_reason && relocated.confidence == CONFIDENCE_CALL_SITES)
            return relocated;
    }
    return result;
}
