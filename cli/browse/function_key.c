#include "function_key.h"

#include "screen.h"
#include <stdlib.h>
#include <string.h>

void function_key_deinit(pk_row_key *copy)
{
    free((char *)copy->label);
    free((char *)copy->function);
    free((char *)copy->symbol);
    free((char *)copy->module);
    free((char *)copy->scope);
}

void function_key_assign(pk_row_key *copy, const pk_row_key *key)
{
    pk_row_key previous = *copy;
    *copy = (pk_row_key){.label = require_memory(strdup(key->label)),
                         .function = require_memory(strdup(key->function)),
                         .symbol = require_memory(strdup(key->symbol)),
                         .module = require_memory(strdup(key->module)),
                         .scope = require_memory(strdup(key->scope)),
                         .instance = key->instance,
                         .file = "",
                         .name = ""};
    function_key_deinit(&previous);
}
