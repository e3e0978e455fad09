/* Validation of a binary's code against the addresses of a module that has no build id. */
#pragma once

#include "match_constraints.h"

/* Checks `result->binding` and sets the other fields of `result`, allocating in `arena`. */
void validate_contents(struct arena *arena, const struct match_constraints *constraints,
                       struct validation_result *result);
