#include "content_validation.h"

#include "binary_loader.h"
#include "calls.h"
#include "instruction_boundaries.h"
#include "mapping_size.h"

enum {
    CHECKED_COUNT_MAX = 512,
    /* This many verified calls override a different mapping size or modification time. */
    CONCLUSIVE_CALL_COUNT = 8,
};

struct address_counts {
    uint32_t checked_count, outside_code_count;
    uint32_t valid_return_count, invalid_return_count;
};

/* `link_address` is a return address - 1. The second lookup covers a Thumb address, and a profiler
 * that did not subtract 1. */
static enum call classify_call(const struct binary *binary, uint64_t link_address)
{
    uint64_t target;
    enum call call = call_before(binary, link_address + 1, &target);
    return call != CALL_NONE ? call : call_before(binary, link_address, &target);
}

/* The return address into a signal trampoline or a new coroutine is its first instruction. */
static bool returns_to_function_entry(struct binary *binary, uint64_t link_address)
{
    binary_load_symbols(binary);
    const struct extent *extent = binary_extent_at(binary, link_address + 1);
    return extent && extent->start >= link_address;
}

static struct address_counts classify_addresses(const struct match_constraints *constraints,
                                                const struct binding *binding)
{
    struct address_counts counts = {};
    uint32_t stride = constraints->location_count / CHECKED_COUNT_MAX + 1;
    for (uint32_t i = 0; i < constraints->location_count; i += stride) {
        const struct location *location = constraints_get_location(constraints, i);
        if (!location->address && location->presymbolized_frame != NONE)
            continue;
        counts.checked_count++;
        uint64_t link_address;
        if (!binding_to_link_address(binding, location->address, &link_address) ||
            !binary_section_at(binding->binary, link_address)) {
            counts.outside_code_count++;
        } else if (location->kind == LOCATION_RETURN || location->kind == LOCATION_MAYBE_HANDLER) {
            enum call call = classify_call(binding->binary, link_address);
            counts.valid_return_count += call == CALL_DIRECT || call == CALL_INDIRECT;
            counts.invalid_return_count +=
                call == CALL_NONE && location->kind == LOCATION_RETURN &&
                !returns_to_function_entry(binding->binary, link_address);
        }
    }
    return counts;
}

/* Tolerates some invalid addresses: unwinders produce a few, and a signal frame can return to any
 * instruction. */
static const char *check_address_counts(struct arena *arena, struct address_counts counts)
{
    if (2 * counts.outside_code_count > counts.checked_count)
        return arena_printf(arena, "%" PRIu32 " of %" PRIu32 " addresses lie outside its code",
                            counts.outside_code_count, counts.checked_count);
    uint32_t invalid_count = counts.invalid_return_count;
    uint32_t return_count = counts.valid_return_count + invalid_count;
    if (10 * invalid_count > return_count && (invalid_count > 1 || return_count == 1))
        return arena_printf(arena,
                            "%" PRIu32 " of %" PRIu32 " return addresses do not follow a call",
                            invalid_count, return_count);
    return nullptr;
}

/* In code without frame pointers, the kernel's stack walk yields few addresses in the module, and
 * most of those are data. The sampled addresses then verify the binary instead. */
static bool has_only_spurious_returns(const struct match_constraints *constraints,
                                      const struct binding *binding, struct address_counts counts)
{
    enum { ADDRESSES_PER_RETURN_MIN = 10, BOUNDARY_COUNT_MIN = 16 };
    uint32_t return_count = counts.valid_return_count + counts.invalid_return_count;
    if (ADDRESSES_PER_RETURN_MIN * (return_count + counts.outside_code_count) >
        counts.checked_count)
        return false;
    struct boundary_counts boundaries = check_instruction_boundaries(constraints, binding);
    return boundaries.checked_count >= BOUNDARY_COUNT_MIN && !boundaries.misaligned_count;
}

/* Copying changes a file's modification time, so a different time only triggers this check. */
static const char *check_modified_file(struct arena *arena,
                                       const struct match_constraints *constraints,
                                       const struct binding *binding)
{
    struct boundary_counts counts = check_instruction_boundaries(constraints, binding);
    if (counts.misaligned_count < 2 || 4 * counts.misaligned_count < counts.checked_count)
        return nullptr;
    return arena_printf(arena,
                        "its modification time differs from the capture's, and %" PRIu32
                        " of %" PRIu32 " sampled addresses are not instruction boundaries",
                        counts.misaligned_count, counts.checked_count);
}

void validate_contents(struct arena *arena, const struct match_constraints *constraints,
                       struct validation_result *result)
{
    const struct module *module = constraints->module;
    struct address_counts counts = classify_addresses(constraints, &result->binding);
    enum mapping_size_result size_result = check_mapping_size(module, &result->binding);
    result->verified_call_count =
        counts.invalid_return_count || counts.outside_code_count ? 0 : counts.valid_return_count;
    result->confidence = result->verified_call_count           ? CONFIDENCE_CALL_SITES
                         : size_result == MAPPING_SIZE_MATCHES ? CONFIDENCE_MAPPING_SIZE
                                                               : CONFIDENCE_UNVERIFIED;
    if (result->verified_call_count >= CONCLUSIVE_CALL_COUNT)
        return;
    if (size_result == MAPPING_SIZE_DIFFERS) {
        result->rejection_reason =
            arena_printf(arena,
                         "it has no code segment like the recorded mapping of %" PRIu64
                         " KB at offset 0x%" PRIx64,
                         (module->high - module->low) >> 10, module->low);
        return;
    }
    result->rejection_reason = check_address_counts(arena, counts);
    if (result->rejection_reason &&
        has_only_spurious_returns(constraints, &result->binding, counts))
        result->rejection_reason = nullptr;
    if (!result->rejection_reason && module->mtime)
        result->rejection_reason = check_modified_file(arena, constraints, &result->binding);
}
