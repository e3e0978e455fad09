#include "segment_layout.h"

static bool has_truncated_code_segment(const struct binary *binary)
{
    VEC_EACH (segment, binary->segments)
        if (segment->executable && segment->file_size < segment->memory_size)
            return true;
    return false;
}

void restore_segment_layout(struct binary *binary)
{
    if (!binary->is_debug_only || !has_truncated_code_segment(binary))
        return;
    uint64_t end_offset = 0;
    VEC_EACH (segment, binary->segments) {
        /* ELF requires the offset and the address to be congruent modulo the alignment. */
        uint64_t alignment_mask = MAX(segment->alignment, 1) - 1;
        segment->file_offset = end_offset + ((segment->address - end_offset) & alignment_mask);
        segment->file_size = segment->memory_size;
        end_offset = segment->file_offset + segment->file_size;
    }
}
