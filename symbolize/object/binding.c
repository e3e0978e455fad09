#include "binding.h"

bool binding_to_link_address(const struct binding *binding, uint64_t runtime_address,
                             uint64_t *link_address)
{
    *link_address = runtime_address - binding->bias;
    if (!binding->by_segments)
        return true;
    /* The mapping's own offset cannot select the segment: with lld it is in an earlier one. */
    uint64_t file_offset = *link_address;
    VEC_EACH (segment, binding->binary->segments) {
        if (segment->executable && file_offset - segment->file_offset < segment->file_size) {
            *link_address = file_offset - segment->file_offset + segment->address;
            return true;
        }
    }
    return false;
}

bool binding_to_runtime_address(const struct binding *binding, uint64_t link_address,
                                uint64_t *runtime_address)
{
    *runtime_address = link_address + binding->bias;
    if (!binding->by_segments)
        return true;
    VEC_EACH (segment, binding->binary->segments) {
        if (segment->executable && link_address - segment->address < segment->file_size) {
            *runtime_address += segment->file_offset - segment->address;
            return true;
        }
    }
    return false;
}
