/* Copies of a function's key that outlive the result it came from. */
#pragma once

#include <profkit/profkit.h>

/* Replaces `*copy`, which is zeroed or an earlier copy. `key` may be `copy`. */
void function_key_assign(pk_row_key *copy, const pk_row_key *key);
void function_key_deinit(pk_row_key *copy);
