#include "function_table.h"

static struct function_key get_key(const struct function *function)
{
    return (struct function_key){function->module, function->name, function->scope, function->build,
                                 function->instance};
}

uint32_t function_table_intern(struct function_table *table, struct arena *arena,
                               struct profile *profile, struct function function)
{
    struct function_key key = get_key(&function);
    uint32_t id = TABLE_INTERN(arena, table->keys, &key, sizeof key);
    if (id == profile->functions.count) {
        VEC_PUSH(&profile->arena, profile->functions, function);
        return id;
    }
    struct function *existing = VEC_MUTABLE(profile->functions) + id;
    if (existing->linkage == LINKAGE_UNKNOWN)
        existing->linkage = function.linkage;
    if (!existing->file || (!existing->line && function.line)) {
        existing->file = function.file;
        existing->line = function.line;
    }
    if (!existing->declaration_line)
        existing->declaration_line = function.declaration_line;
    if (!existing->address)
        existing->address = function.address;
    return id;
}

void function_table_index(struct function_table *table, struct arena *arena,
                          const struct profile *profile)
{
    VEC_RESERVE(arena, table->keys, profile->functions.count);
    VEC_EACH (function, profile->functions)
        VEC_PUSH(arena, table->keys, get_key(function));
    TABLE_REINDEX(arena, table->keys, sizeof(struct function_key));
    index_reserve(arena, &table->frame_index, profile->frames.count);
    for (uint32_t id = 0; id < profile->frames.count; id++)
        index_add(arena, &table->frame_index,
                  hash_key(&profile->frames.at[id], sizeof(struct frame)), id);
}
