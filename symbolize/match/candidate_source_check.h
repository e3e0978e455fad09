/* The additional validation that a candidate requires because of how it was found. */
#pragma once

#include "match_constraints.h"
#include "symbol_provider.h"

/* `result` is that of a binary that validate_binary() accepted. Returns a static rejection reason
 * if its confidence is insufficient for `source`, else nullptr. `is_explicit` is that of its
 * indexed_file. */
const char *check_candidate_source(const struct match_constraints *constraints,
                                   const struct validation_result *result,
                                   enum candidate_source source, bool is_explicit);
