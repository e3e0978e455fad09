/* The public description of a view's rows. */
#pragma once

#include "labels.h"
#include <profkit/result.h>

/* Sets the fields of `key` that identify `function`, which may be NONE. */
void set_function_identity(pk_row_key *key, const struct profile *profile, uint32_t function);

bool row_keys_have_same_function(const pk_row_key *first, const pk_row_key *second);

/* Describes `row` of the view of `labels`, in the arena of `labels`. */
const pk_row_key *create_row_key(struct labels *labels, uint32_t row);
