#include "offset_base.h"

#include "binary_loader.h"
#include "calls.h"
#include "instruction_boundaries.h"

enum {
    /* Unwinding errors and code without symbols can produce a lower absolute score. */
    CONCLUSIVE_SCORE_MIN = 3,
    /* The wrong base invalidates a few percent of the addresses, so this sample size suffices. */
    CHECKED_COUNT_MAX = 1024,
};

static const struct segment *find_code_segment(const struct binary *binary)
{
    VEC_EACH (segment, binary->segments)
        if (segment->executable)
            return segment;
    return nullptr;
}

/* Returns the bias that converts an offset in the code mapping to a file offset. */
static uint64_t get_segment_bias(const struct binary *binary)
{
    const struct segment *segment = find_code_segment(binary);
    return segment ? -(segment->file_offset & ~(uint64_t)4095) : 0;
}

static bool is_invalid_location(const struct binding *binding, const struct location *location)
{
    const struct binary *binary = binding->binary;
    uint64_t link_address, call_target;
    if (!binding_to_link_address(binding, location->address, &link_address) ||
        !binary_section_at(binary, link_address))
        return true;
    if (location->kind == LOCATION_RETURN &&
        call_before(binary, link_address + 1, &call_target) == CALL_NONE)
        return true;
    return binary->has_symbol_table && !binary_extent_at(binary, link_address);
}

struct binding infer_offset_base(const struct match_constraints *constraints, struct binary *binary)
{
    struct binding file_relative = {.binary = binary, .by_segments = true};
    struct binding segment_relative = {
        .binary = binary, .bias = get_segment_bias(binary), .by_segments = true};
    if (constraints->module->addressing == ADDRESS_SEGMENT_OFFSET || !segment_relative.bias)
        return segment_relative;
    binary_load_symbols(binary);
    int64_t score = 0;
    uint32_t stride = constraints->location_count / CHECKED_COUNT_MAX + 1;
    for (uint64_t i = 0; i < constraints->location_count; i += stride) {
        const struct location *location = constraints_get_location(constraints, (uint32_t)i);
        score += is_invalid_location(&file_relative, location) -
                 is_invalid_location(&segment_relative, location);
    }
    if (imaxabs(score) < CONCLUSIVE_SCORE_MIN) {
        score += check_instruction_boundaries(constraints, &file_relative).misaligned_count;
        score -= check_instruction_boundaries(constraints, &segment_relative).misaligned_count;
    }
    struct binding binding = score > 0 ? segment_relative : file_relative;
    binding.segment_offset_score = score;
    return binding;
}

static bool has_ambiguous_base(const struct binding *binding, const struct module *module)
{
    return binding->binary && module->addressing == ADDRESS_FILE_OR_SEGMENT_OFFSET &&
           get_segment_bias(binding->binary) &&
           imaxabs(binding->segment_offset_score) < CONCLUSIVE_SCORE_MIN;
}

bias_update_vec reconcile_offset_bases(struct arena *arena, const struct profile *profile,
                                       binding_vec *bindings, match_diagnostic_vec *diagnostics)
{
    uint32_t module_count = MIN(bindings->count, profile->modules.count);
    int64_t total_score = 0;
    for (uint32_t id = 0; id < module_count; id++)
        total_score += bindings->at[id].segment_offset_score;
    bias_update_vec updates = {};
    bool has_ambiguous_module = false;
    for (uint32_t id = 0; id < module_count; id++) {
        struct binding *binding = &bindings->at[id];
        if (!has_ambiguous_base(binding, &profile->modules.at[id]))
            continue;
        has_ambiguous_module = true;
        uint64_t bias = total_score > 0 ? get_segment_bias(binding->binary) : 0;
        if (bias == binding->bias)
            continue;
        const struct segment *segment = find_code_segment(binding->binary);
        VEC_PUSH(arena, updates, {id, bias + segment->file_offset - segment->address});
        binding->bias = bias;
    }
    if (has_ambiguous_module && !total_score)
        match_diagnostics_add(arena, diagnostics, SEVERITY_WARNING,
                              "the samples are too few to determine whether their addresses are "
                              "file or segment offsets, so names may be wrong. Give --offsets "
                              "segment if operf was older than 1.4, and otherwise --offsets file");
    return updates;
}
