#include "mapping_size.h"

/* Captures do not record the target's page size. Ascending. */
static const uint64_t page_sizes[] = {4096, 16384, 65536};

static uint64_t align_down(uint64_t value, uint64_t page_size)
{
    return value & -page_size;
}

static uint64_t align_up(uint64_t value, uint64_t page_size)
{
    return align_down(value + page_size - 1, page_size);
}

uint64_t estimate_image_offset(const struct module *module, const struct binary *binary)
{
    uint64_t image_offset = module->low;
    /* The last match takes precedence, and so the smallest page size. */
    for (size_t i = ARRAY_SIZE(page_sizes); i--;) {
        VEC_EACH (segment, binary->segments) {
            uint64_t start = align_down(segment->file_offset, page_sizes[i]);
            uint64_t end = align_up(segment->file_offset + segment->memory_size, page_sizes[i]);
            if (segment->executable && end - start == module->high - module->low)
                image_offset = module->low - start;
        }
    }
    return image_offset;
}

/* Loaders map whole pages. Some first map the entire image as executable, and some extend a
 * mapping to the start of the next segment. */
static bool is_possible_mapping_size(const struct binary *binary,
                                     const struct segment *code_segment, uint64_t page_size,
                                     uint64_t size)
{
    uint64_t end = align_down(code_segment->address, page_size) + size;
    const struct segment *segments_end = binary->segments.at + binary->segments.count;
    for (const struct segment *segment = code_segment; segment < segments_end; segment++)
        if (end == align_up(segment->address + segment->memory_size, page_size) ||
            end == align_up(segment->address + segment->file_size, page_size) ||
            end == align_down(segment->address, page_size))
            return true;
    return false;
}

enum mapping_size_result check_mapping_size(const struct module *module,
                                            const struct binding *binding)
{
    const struct binary *binary = binding->binary;
    if (module->addressing != ADDRESS_FILE_OFFSET || module->high <= module->low ||
        !binary->segments.count)
        return MAPPING_SIZE_UNKNOWN;
    uint64_t file_offset = module->low - binding->bias, size = module->high - module->low;
    bool starts_at_segment = false, is_inside_segment = false;
    for (size_t i = 0; i < ARRAY_SIZE(page_sizes); i++) {
        VEC_EACH (segment, binary->segments) {
            if (!segment->executable)
                continue;
            uint64_t start = align_down(segment->file_offset, page_sizes[i]);
            uint64_t end = align_up(segment->file_offset + segment->memory_size, page_sizes[i]);
            if (file_offset == start &&
                is_possible_mapping_size(binary, segment, page_sizes[i], size))
                return MAPPING_SIZE_MATCHES;
            starts_at_segment |= file_offset == start;
            is_inside_segment |=
                i == 0 && file_offset > start && file_offset < end && size <= end - file_offset;
        }
    }
    return is_inside_segment && !starts_at_segment ? MAPPING_SIZE_UNKNOWN : MAPPING_SIZE_DIFFERS;
}
