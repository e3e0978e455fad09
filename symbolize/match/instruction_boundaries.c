#include "instruction_boundaries.h"

#include "binary_loader.h"
#include "decoder.h"
#include <elf.h>

enum {
    CHECKED_COUNT_MAX = 32,
    VISITED_COUNT_MAX = 4096,
    FUNCTION_OFFSET_MAX = 512, /* bounds the cost of decoding from the function's entry */
};

static bool is_instruction_boundary(struct decoder *decoder, const struct extent *extent,
                                    uint64_t link_address)
{
    uint64_t address = extent->start;
    while (address < link_address) {
        uint32_t size = decoder_next(decoder, extent->symbol, address, extent->end).size;
        address += MAX(size, 1);
    }
    return address == link_address;
}

struct boundary_counts check_instruction_boundaries(const struct match_constraints *constraints,
                                                    const struct binding *binding)
{
    struct binary *binary = binding->binary;
    struct boundary_counts counts = {};
    if ((binary->machine != EM_386 && binary->machine != EM_X86_64) || binary->is_debug_only)
        return counts;
    binary_load_symbols(binary);
    CLEANUP(decoder_deinit) struct decoder decoder = {};
    decoder_init(&decoder, binary);
    /* Adjacent locations are usually in one function, so each pass takes every `stride`th. */
    uint32_t stride = constraints->location_count / CHECKED_COUNT_MAX + 1;
    uint32_t visit_count = MIN(stride * CHECKED_COUNT_MAX, VISITED_COUNT_MAX);
    for (uint32_t i = 0; i < visit_count && counts.checked_count < CHECKED_COUNT_MAX; i++) {
        uint32_t index = i % CHECKED_COUNT_MAX * stride + i / CHECKED_COUNT_MAX;
        if (index >= constraints->location_count)
            continue;
        const struct location *location = constraints_get_location(constraints, index);
        uint64_t link_address;
        if (location->kind != LOCATION_CODE ||
            !binding_to_link_address(binding, location->address, &link_address))
            continue;
        const struct extent *extent = binary_extent_at(binary, link_address);
        if (!extent || link_address - extent->start > FUNCTION_OFFSET_MAX)
            continue;
        counts.checked_count++;
        counts.misaligned_count += !is_instruction_boundary(&decoder, extent, link_address);
    }
    return counts;
}
