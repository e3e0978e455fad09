#include "symbol_instances.h"

#include "hash.h"

void binary_assign_instances(struct binary *binary, index_vec symbol_ids)
{
    SCRATCH(scratch);
    number_map previous_ids = {}; /* hash of name and file -> the last symbol with that hash */
    VEC_EACH (id, symbol_ids) {
        struct symbol *symbol = &binary->symbols.at[*id];
        uint64_t hash = hash_mix(hash_bytes(bytes_of(symbol->name)),
                                 symbol->file ? hash_bytes(bytes_of(symbol->file)) : 0);
        uint32_t *previous_id = map_slot(&scratch, &previous_ids, hash);
        if (*previous_id == NONE) {
            /* Without a file, instance 0 would equal a global function of the same name. */
            symbol->instance = !symbol->file;
        } else {
            struct symbol *previous = &binary->symbols.at[*previous_id];
            symbol->instance = previous->instance + 1;
            symbol->has_duplicate_name = previous->has_duplicate_name = true;
        }
        *previous_id = *id;
    }
}

void binary_assign_instances_by_address(struct binary *binary)
{
    SCRATCH(scratch);
    index_vec symbol_ids = {};
    VEC_EACH (extent, binary->extents)
        if (extent->symbol->is_local && extent->start == extent->symbol->address)
            VEC_PUSH(&scratch, symbol_ids, (uint32_t)(extent->symbol - binary->symbols.at));
    binary_assign_instances(binary, symbol_ids);
}
