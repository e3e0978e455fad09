#include "row_keys.h"

void set_function_identity(pk_row_key *key, const struct profile *profile, uint32_t function)
{
    key->symbol = key->scope = "";
    if (function == NONE)
        return;
    const struct function *record = &profile->functions.at[function];
    key->symbol = profile_get_text(profile, record->name);
    key->module = profile_get_text(profile, record->module);
    key->scope = profile_get_text(profile, record->scope);
    key->instance = record->instance;
}

bool row_keys_have_same_function(const pk_row_key *first, const pk_row_key *second)
{
    return *first->symbol && first->instance == second->instance &&
           strcmp(first->symbol, second->symbol) == 0 && strcmp(first->scope, second->scope) == 0 &&
           strcmp(first->module, second->module) == 0;
}

const pk_row_key *create_row_key(struct labels *labels, uint32_t row)
{
    const struct view *view = labels->view;
    const struct row_key *source = &view->rows.at[row];
    const struct row_parts parts = row_parts(view, row);
    pk_row_key *key = NEW(labels->arena, pk_row_key, 1);
    *key = (pk_row_key){.label = labels_row(labels, row),
                        .function = parts.function,
                        .module = parts.module,
                        .file = parts.file,
                        .line = parts.line ? (int)parts.line : -1,
                        .address = source->address,
                        .name = arena_strdup(labels->arena, view_get_row_name(view, row)),
                        .number = source->number};
    set_function_identity(key, view->profile, source->function);
    return key;
}
