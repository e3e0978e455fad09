#include "function_bounds.h"

#include "sort.h"

struct function_bounds binding_list_function_bounds(const struct binding *binding,
                                                    struct arena *arena)
{
    if (!binding)
        return (struct function_bounds){};
    SCRATCH(scratch);
    keyed_vec sorted = {};
    VEC_EACH (extent, binding->binary->extents) {
        uint64_t runtime_start;
        if (!binding_to_runtime_address(binding, extent->start, &runtime_start))
            continue;
        VEC_PUSH(&scratch, sorted, {runtime_start, 0});
        VEC_PUSH(&scratch, sorted, {runtime_start + (extent->end - extent->start), 0});
    }
    sort_keyed(sorted.at, sorted.count);
    uint64_t *addresses = NEW(arena, uint64_t, sorted.count);
    for (uint32_t i = 0; i < sorted.count; i++)
        addresses[i] = sorted.at[i].key;
    return (struct function_bounds){addresses, sorted.count};
}
